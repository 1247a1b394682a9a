"""The coordinator's own changes to the workspace, fenced and checkpointed as an edit is."""

from collections.abc import Sequence

from lumi_actors.messages.governance import Acquire, Claim, Release
from lumi_actors.messages.host import Write, WriteFiles
from lumi_actors.messages.jobs import ROOT
from lumi_actors.runtime.mailbox import Mailbox


async def write(
    mailbox: Mailbox, key: str, writes: Sequence[Write], names: tuple[str, ...] = ()
) -> bool:
    """False if a file is no longer as expected. `names` are further resources to lease."""
    claim = Claim(paths=tuple(each.path for each in writes), names=names)
    lease = await mailbox.ask(Acquire(ROOT, claim))
    try:
        return await mailbox.ask(WriteFiles(ROOT, key, tuple(writes), lease))
    finally:
        await mailbox.ask(Release(lease))
