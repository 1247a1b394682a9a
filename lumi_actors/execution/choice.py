"""Finds the best sandbox that works on this machine."""

import sys
from pathlib import Path

from lumi_actors.execution.bubblewrap import Bubblewrap
from lumi_actors.execution.landlock import Landlock
from lumi_actors.execution.sandbox import Sandbox, Unavailable, Unconfined
from lumi_actors.execution.seatbelt import Seatbelt


def find_sandbox(scratch: Path, network: bool = True) -> Sandbox:
    """`scratch` is a folder on the disk that the checkouts will be on."""
    reasons = []
    for kind in (Seatbelt,) if sys.platform == "darwin" else (Bubblewrap, Landlock):
        try:
            return kind.probe(scratch, network)
        except Unavailable as reason:
            reasons.append(str(reason))
    return Unconfined("; ".join(reasons))
