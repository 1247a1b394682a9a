"""Has a completed run remembered. Nothing that goes wrong here changes how the task ends."""

import asyncio

from lumi_actors.coordinator import workspace_writes
from lumi_actors.coordinator.journal_writer import JournalWriter
from lumi_actors.messages.errors import LumiError, Refused
from lumi_actors.messages.events import Notice
from lumi_actors.messages.host import ReadFile, Write
from lumi_actors.messages.jobs import ROOT
from lumi_actors.messages.knowledge import JSON_VIEW, MIRROR, Learn, may_replace
from lumi_actors.messages.run_spec import RunSpec
from lumi_actors.runtime.mailbox import Mailbox

SECONDS = 5


async def learn(spec: RunSpec, mailbox: Mailbox, journal: JournalWriter) -> None:
    # Facts rest on the workspace's files, and the work of a task on a branch is not in those.
    if not spec.options.knowledge or spec.options.branch:
        return
    failure = "Nothing was remembered of this task."
    try:
        async with asyncio.timeout(SECONDS):
            views = await mailbox.ask(Learn())
            failure = f"{MIRROR}/ was not brought up to date."
            if views and spec.options.mode == "act":
                await _mirror(mailbox, f"knowledge/{spec.run}", views)
    except (LumiError, TimeoutError, OSError) as error:
        await journal.record(Notice(f"{failure} {str(error) or f'It took over {SECONDS} s.'}"))


async def _mirror(mailbox: Mailbox, key: str, views: dict[str, bytes]) -> None:
    """A link is not followed, so a repository cannot aim this at another file."""
    files = {
        n: await mailbox.ask(ReadFile(ROOT, f"{MIRROR}/{n}", to_write=True, follow=False))
        for n in views
    }
    is_in_place = all(file.path == f"{MIRROR}/{name}" for name, file in files.items())
    if not (is_in_place and may_replace(files[JSON_VIEW].data)):
        raise Refused("It is a link, or holds something else now; see `knowledge export`.")
    writes = [Write(f.path, f.version, views[n]) for n, f in files.items() if f.data != views[n]]
    if writes and not await workspace_writes.write(mailbox, key, writes):
        raise Refused("Something else is changing it.")
