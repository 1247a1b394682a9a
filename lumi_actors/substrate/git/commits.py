"""Commit objects, made as the user: with their identity, and signed if they sign."""

import os

from lumi_actors.messages.errors import BadUsage, Failed
from lumi_actors.messages.text import plain
from lumi_actors.substrate.git.repository import Repository, TimedOut, complaint

_SIGNING_SECONDS = 60  # time to touch a security key, or to answer an agent's dialog
_SIGNING_ADVICE = (
    "commit.gpgsign is on, and LUMI cannot ask for a passphrase:"
    " check user.signingkey, and unlock the key in ssh-agent or gpg-agent"
)


def check_identity(repository: Repository) -> None:
    # Left to itself, Git would make up an address from the name of the machine.
    settings = {} if os.environ.get("EMAIL") else {"user.useConfigOnly": "true"}
    for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
        if repository.try_git("var", role, settings=settings).returncode:
            raise BadUsage(
                "Git has no identity to commit with; set one with"
                " `git config user.name NAME` and `git config user.email ADDRESS`"
            )


def write_commit(repository: Repository, tree: str, parent: str, message: str) -> str:
    """Moves no ref."""
    words = ("commit-tree", tree, "-p", parent)
    text = plain(message).encode()
    settings = {"i18n.commitEncoding": "UTF-8"}
    # Unlike `git commit`, `git commit-tree` does not read this setting.
    if repository.ask("config", "--type=bool", "--default=false", "commit.gpgsign") == "false":
        return repository.git(*words, stdin=text, settings=settings).decode().strip()
    try:
        signed = repository.try_git(
            *words, "--gpg-sign", stdin=text, settings=settings, timeout=_SIGNING_SECONDS
        )
    except TimedOut as error:
        raise Failed(f"Git could not sign the commit: {error}. {_SIGNING_ADVICE}") from None
    if signed.returncode:
        raise Failed(f"Git could not sign the commit: {complaint(signed)}. {_SIGNING_ADVICE}")
    return signed.stdout.decode().strip()
