"""What all the views of one run have in common."""

from dataclasses import dataclass

from lumi_actors.host_bridge.dependencies.store import InstallStore
from lumi_actors.host_bridge.lane_repository import private_git
from lumi_actors.host_bridge.merging.target import MergeTarget
from lumi_actors.host_bridge.workspace.workspace import Workspace
from lumi_actors.messages.run_spec import RunSpec


@dataclass(frozen=True)
class SharedByViews:
    spec: RunSpec
    workspace: Workspace
    target: MergeTarget
    git: private_git.GitTemplate
    installs: InstallStore
