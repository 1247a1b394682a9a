"""The editor's requests while the person reviews a proposal."""

import asyncio

from lumi_actors.acp.client import Json
from lumi_actors.acp.extension import Extension, Server
from lumi_actors.engine.history.file_versions import carried_amendment
from lumi_actors.messages.text import plain


class CarryAmendment(Extension, frozen=True):
    method = "carry_amendment"

    proposed: str
    amended: str
    proposed_now: str

    async def answer(self, server: Server) -> Json:
        texts = map(plain, (self.proposed, self.amended, self.proposed_now))
        text, has_conflicts = await asyncio.to_thread(carried_amendment, *texts)
        return {"text": text, "hasConflicts": has_conflicts}
