"""The root agent's view, which is the workspace itself."""

from collections.abc import Sequence
from pathlib import Path

from lumi_actors.host_bridge.sandbox import Sandbox, confine
from lumi_actors.host_bridge.site import Site
from lumi_actors.host_bridge.view import View
from lumi_actors.messages.errors import Refused
from lumi_actors.messages.governance import Lease
from lumi_actors.messages.text import some
from lumi_actors.substrate.trees import Change


class RootView(View):
    may_write_outside = True

    def settle(self) -> None:
        """Finishes a merge that a crash cut off, before the agent sees half of it."""
        with self.workspace.held():
            pass

    def snapshot(self) -> str:
        with self.workspace.held():
            return self.workspace.snapshot()

    def on_disk(self, path: str) -> Path:
        return self.workspace.root / path

    def commit(self, key: str, changes: Sequence[Change], lease: Lease) -> bool:
        with self.workspace.held():
            if blocked := self.workspace.blocked(changes):
                raise Refused(
                    f"Something that is not a plain file is in the way of {some(blocked)}."
                )
            return self.workspace.writes.apply(self.session.task, key, changes, lease)

    def site(self, sandbox: Sandbox) -> Site:
        root = self.workspace.root
        if sandbox.problem:
            return Site(root, variables={"PWD": str(root)})
        mounts = ["--bind", str(root), str(root)]
        for name in (".git/hooks", ".git/config"):  # Git would later run these unconfined
            mounts += ["--ro-bind-try", str(root / name), str(root / name)]
        temporary = self.session.sockets / "tmp"
        temporary.mkdir(exist_ok=True)
        return Site(root, confine(self.session, sandbox, temporary, mounts), {"PWD": str(root)})

    def collect(self, keep: bool = True, is_final: bool = True) -> None:
        """Its commands change the workspace itself."""
