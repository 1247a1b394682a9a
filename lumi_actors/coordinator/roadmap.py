"""The roadmap's gate, and the commit of lanes' patches."""

from lumi_actors.coordinator.ledger import Ledger
from lumi_actors.messages.governance import Violation
from lumi_actors.messages.session import Session
from lumi_actors.runtime.mailbox import Mailbox


class Roadmap:
    def __init__(self, session: Session, mailbox: Mailbox, ledger: Ledger) -> None:
        self._session, self._mailbox, self._ledger = session, mailbox, ledger

    async def objection(self, key: str) -> Violation | None:
        return None
