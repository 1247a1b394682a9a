"""The user's Git settings that say how files are stored. No remote, hook or token is among them."""

import os
import re
import shlex
from pathlib import Path

from lumi_actors.substrate.git.isolated import names
from lumi_actors.substrate.git.repository import git_as_user

Settings = list[tuple[str, str]]

_CARRIED = re.compile(
    r"(filter|diff|merge)\..+\..+|transcrypt\..+"
    r"|core\.(autocrlf|eol|safecrlf|checkroundtripencoding|attributesfile|excludesfile"
    r"|filemode|symlinks|precomposeunicode)"
)
_FILTER_COMMAND = re.compile(r"(filter\..+)\.(clean|smudge|process)")
_RELATIVE_PATH = re.compile(r"\w[\w./+-]*|\.\w[\w./+-]*")
_OWN = {
    "core.repositoryformatversion": "0",
    "core.protectNTFS": "false",  # or a file named git~1 could not be tracked
    "user.name": "LUMI lane",
    "user.email": "lane@lumi.invalid",
    "commit.gpgsign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}


def users_settings(folder: Path) -> dict[str, str]:
    """As they hold in this folder, whichever file they come from."""
    found = {}
    for record in names(git_as_user("config", "-z", "--list", cwd=folder) or b""):
        name, has_value, value = record.partition("\n")
        if _CARRIED.fullmatch(name):
            found[name] = value if has_value else "true"
    return found | _requirements(found)


def _requirements(settings: dict[str, str]) -> dict[str, str]:
    """A filter that cannot run in the sandbox must fail, and not leave a file's stored form."""
    required = {}
    for name, command in settings.items():
        found = _FILTER_COMMAND.fullmatch(name)
        if not (found and command):
            continue
        if found[2] == "process" or (found[2] == "smudge" and settings.get(f"{found[1]}.clean")):
            required[f"{found[1]}.required"] = "true"
    return required


def anchored_filters(settings: dict[str, str]) -> dict[str, str]:
    """For outside the sandbox, where a filter must find the user's scripts and never a lane's."""
    return {
        name: f'cd "$LUMI_REPOSITORY" && export GIT_WORK_TREE=. && {command}'
        for name, command in settings.items()
        if command and _FILTER_COMMAND.fullmatch(name)
    }


def filters_from_above(settings: dict[str, str], top: Path, prefix: str) -> dict[str, str]:
    """Those with a script above the workspace, which a lane's checkout does not hold."""
    anchored = {}
    for name, command in settings.items():
        found = _FILTER_COMMAND.fullmatch(name)
        outside = (word for word in _RELATIVE_PATH.findall(command) if not word.startswith(prefix))
        if found and any(os.path.isfile(top / word) for word in outside):
            place = shlex.quote(str(top))
            if found[2] != "process":
                place = place.replace("%", "%%")  # or Git would expand it
            anchored[name] = f"cd {place} && export GIT_WORK_TREE=. && {command}"
    return anchored


def global_ignore_file(settings: dict[str, str], top: Path) -> Path:
    if "core.excludesfile" in settings:
        return top / os.path.expanduser(settings["core.excludesfile"])
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")


def write_settings(folder: Path, settings: Settings) -> None:
    """Git would need a run for each."""
    lines = []
    for name, value in [*_OWN.items(), *settings]:
        section, _, rest = name.partition(".")
        subsection, _, key = rest.rpartition(".")
        lines.append(f"[{section} {_quoted(subsection)}]" if subsection else f"[{section}]")
        lines.append(f"\t{key} = {_quoted(value)}")
    (folder / "config").write_bytes(os.fsencode("\n".join(lines) + "\n"))


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
