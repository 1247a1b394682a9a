"""Rewrites the scripts and recipes that a check runs, so that an old failure hides nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import dirname, join, normpath
from typing import NamedTuple

from lumi_actors.checks import snippets
from lumi_actors.checks.changes import Read, decoded
from lumi_actors.checks.commands import PACKAGE_MANAGERS, SimpleCommand, Word, commands_in, parse
from lumi_actors.checks.control_flow import ControlFlow, ShellCall, sets_errexit
from lumi_actors.checks.makefile import Makefile
from lumi_actors.checks.parts import (
    SCRIPT_RUNNERS,
    SHELL_SCRIPT,
    SHELLS,
    existing_file,
    make_targets_of,
    package_script_of,
)
from lumi_actors.checks.passing_over import PREFIX
from lumi_actors.checks.running import ScriptEdit, edited, is_checker, option_edits
from lumi_actors.checks.snippets import Snippet

_MAKES = ("make", "gmake")
# Nothing is hidden if these do not run.
_IDLE = ("echo", "printf", "exit", "true", ":")
_BUILD_SCRIPT = re.compile(r"(?:build|compile|install|ci)(?::.*)?")
_OTHER_PACKAGES = {"-r", "--recursive", "--workspaces", "-ws", "--filter", "-F"}
_NO_EMIT = re.compile(r'^[^/\n]*"noEmit"\s*:\s*true', re.MULTILINE)
_PLAIN_WORDS = re.compile(r"[^;&|<>()`#\n]*")
_MAX_SNIPPETS = 1000


class Rewritten(NamedTuple):
    files: dict[str, bytes]
    # False if the edits can matter only to a run that says that it was cut short.
    lifts_a_stop: bool


class _Checker(NamedTuple):
    snippet: Snippet
    start: int


def may_run_scripts(command: str) -> bool:
    """Whether `rewritten` could find anything, whatever the files hold."""
    runners = (*_MAKES, *SHELLS, *PACKAGE_MANAGERS, *SCRIPT_RUNNERS)
    return any(
        each.program in runners or ("/" in each.words[0].text and not is_checker(each))
        for each in commands_in(parse(command))
    )


def rewritten(command: str, read: Read) -> Rewritten:
    """The files that must change. The command itself is for `to_the_end`."""
    try:
        return _Rewriter(read).rewrite(command)
    except (UnicodeError, RecursionError):
        return Rewritten({}, lifts_a_stop=False)


class _Rewriter:
    def __init__(self, read: Read) -> None:
        self._read = read
        self._options = defaultdict[Snippet, set[ScriptEdit]](set)
        self._latest: _Checker | None = None  # if nothing has come after it yet
        self._in_the_way: set[_Checker] = set()
        self._consulted: set[_Checker] = set()  # somewhere, its status is tested or ignored
        self._open: list[Snippet] = []
        self._visits = 0

    def rewrite(self, command: str) -> Rewritten:
        self._visit(Snippet("", 0, 0, command, "script"), ".", is_fatal=True)
        edits = self._options
        lifts_a_stop = any(not edit.text for each in edits.values() for edit in each)
        for snippet, start in self._in_the_way - self._consulted:
            edits[snippet].add(ScriptEdit(start, start, PREFIX))
            lifts_a_stop = True
        by_file = defaultdict[str, list[ScriptEdit]](list)
        for snippet in filter(edits.get, edits):
            by_file[snippet.path].append(snippet.file_edit(edits[snippet]))
        files = {
            path: edited((self._read(path) or b"").decode(), file_edits).encode()
            for path, file_edits in by_file.items()
        }
        return Rewritten(files, lifts_a_stop)

    def _visit(
        self,
        snippet: Snippet,
        folder: str,
        *,
        is_fatal: bool,
        has_errexit: bool = False,
        makefile: Makefile | None = None,
    ) -> None:
        self._visits += 1
        root = parse(snippet.code)
        if root.has_error or snippet in self._open or self._visits > _MAX_SNIPPETS:
            self._note_work()
            return
        self._open.append(snippet)
        for call in ControlFlow(folder, dirname(snippet.path) or ".", has_errexit).calls(root):
            words = list(_expanded(call.words, makefile)) if makefile else call.words
            if words:
                self._call(snippet, call._replace(is_fatal=is_fatal and call.is_fatal), words)
        self._open.pop()

    def _call(self, snippet: Snippet, call: ShellCall, words: Sequence[Word]) -> None:
        command = SimpleCommand.of(words)
        if command.program in _IDLE:
            return
        if snippet.path and command.program not in _MAKES:
            self._options[snippet].update(_safe_option_edits(command, snippet))
        if self._follow(command, call, dirname(snippet.path)):
            return
        self._note_work()
        start = _program_start(words)
        if snippet.path and start is not None and self._only_judges(command, call.folder):
            self._latest = _Checker(snippet, start)
            if not call.is_fatal:
                self._consulted.add(self._latest)

    def _note_work(self) -> None:
        if self._latest:
            self._in_the_way.add(self._latest)
        self._latest = None

    def _only_judges(self, command: SimpleCommand, folder: str) -> bool:
        if command.program in _MAKES:  # whose recipes could not be read, and may build
            return False
        if command.program in PACKAGE_MANAGERS:  # as in `yarn eslint`, which names no script
            return bool(command.arguments) and self._only_judges(
                SimpleCommand(command.words[1:]), folder
            )
        if command.program == "tsc" and "--noEmit" not in command.arguments:
            settings = command.value_of("-p", "--project") or "tsconfig.json"
            text = decoded(self._read(normpath(join(folder, settings))))
            return is_checker(command) and bool(_NO_EMIT.search(text))
        return is_checker(command)

    def _follow(self, command: SimpleCommand, call: ShellCall, home: str) -> bool:
        """Visits the code that the command runs. Returns whether there is any."""
        if command.program in _MAKES:
            return self._follow_make(command, call)
        if command.program in PACKAGE_MANAGERS:
            script = package_script_of(command, call.folder)
            if script is None or not _OTHER_PACKAGES.isdisjoint(command.arguments):
                return False
            return self._follow_package_script(script.manifest, script.name, call)
        if command.program in SCRIPT_RUNNERS:
            manifest = normpath(join(call.folder, "package.json"))
            for name in command.operands:
                if not self._follow_package_script(manifest, name, call):
                    self._note_work()
            return True
        return self._follow_file(command, call, home)

    def _follow_make(self, command: SimpleCommand, call: ShellCall) -> bool:
        targets = make_targets_of(command, call.folder)
        folder = targets[0].folder
        makefile = Makefile(folder, targets[0].makefile, self._read)
        if not makefile.runs_line_by_line or {"-i", "--ignore-errors"} & {*command.arguments}:
            return False
        lines = makefile.lines([target.name for target in targets])
        for snippet in map(snippets.of_recipe, lines):
            is_fatal = call.is_fatal and "-" not in snippet.marks
            self._visit(snippet, folder, is_fatal=is_fatal, makefile=makefile)
        return bool(lines)

    def _follow_package_script(self, manifest: str, name: str, call: ShellCall) -> bool:
        scripts = snippets.of_manifest(manifest, self._read(manifest) or b"")
        if name not in scripts or _BUILD_SCRIPT.fullmatch(name):
            return False
        for key in (f"pre{name}", name, f"post{name}"):
            if key in scripts:
                self._visit(scripts[key], dirname(manifest) or ".", is_fatal=call.is_fatal)
        return True

    def _follow_file(self, command: SimpleCommand, call: ShellCall, home: str) -> bool:
        is_shell = command.program in SHELLS
        names = [word for word in command.operands if word not in ("pipefail", "errexit")]
        name = next(iter(names), "") if is_shell else command.words[0].text
        path = existing_file(name, (call.folder, home), self._read)
        if path is None or not (is_shell or "/" in name):
            return False
        content = self._read(path) or b""
        first_line = decoded(content.partition(b"\n")[0])
        if not (is_shell or SHELL_SCRIPT.match(first_line) or path.endswith(".sh")):
            return False
        if command.program in ("source", "."):
            has_errexit = call.has_errexit
        elif is_shell:
            has_errexit = sets_errexit(command.arguments[: command.arguments.index(name)])
        else:
            has_errexit = first_line.startswith("#!") and sets_errexit(first_line.split())
        snippet = snippets.of_script(path, content)
        self._visit(snippet, call.folder, is_fatal=call.is_fatal, has_errexit=has_errexit)
        return True


def _expanded(words: Sequence[Word], makefile: Makefile) -> Iterator[Word]:
    """Each word that a variable stands for has the variable's place."""
    for word in words:
        value = makefile.expanded(word.text)
        if value != word.text and _PLAIN_WORDS.fullmatch(value):
            yield from (word._replace(text=text) for text in value.split())
        else:
            yield word


def _safe_option_edits(command: SimpleCommand, snippet: Snippet) -> Iterator[ScriptEdit]:
    """An option that a variable holds stays, since the variable may hold more."""
    source = snippet.text.encode()
    return (edit for edit in option_edits(command) if b"$" not in source[edit.start : edit.end])


def _program_start(words: Sequence[Word]) -> int | None:
    """None if the command begins with a word that only the shell, or make, understands."""
    first = words[0]
    if first.text in ("exec", "command", "time") or first.text.startswith(("@", "-", "+")):
        return None
    return first.start
