"""Commits that take back other commits, worded and recognised as `git revert` words them."""

import re
from collections.abc import Sequence

from lumi_actors.substrate.git.message import cut_subject
from lumi_actors.substrate.git.repository import Repository

_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{40,64})", re.MULTILINE)


def revert_message(subject: str, body: str) -> str:
    return f"{cut_subject(f'Revert: {subject}')}\n\n{body}\n"


def naming(commits: Sequence[str]) -> str:
    """The body that `reverts_in` looks for."""
    return "\n".join(f"This reverts commit {commit}." for commit in commits)


def reverts_in(repository: Repository, tip: str) -> dict[str, str]:
    """Each commit that this history takes back for good, and the one that does so, in order."""
    log = repository.ask(
        *("log", "-z", "--no-show-signature", "--topo-order", "--format=%H %B"),
        *("--grep=^This reverts commit ", tip, "--"),
    )
    reverts: dict[str, str] = {}
    for entry in log.split("\0"):  # newest first
        commit, _, message = entry.partition(" ")
        if commit not in reverts:
            reverts |= dict.fromkeys(_REVERTS.findall(message), commit)
    return dict(reversed(reverts.items()))
