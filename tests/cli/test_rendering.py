"""Markdown, diffs and the table of lanes."""

import pytest
from rich.console import Console

from lumi_actors.cli.board import Board
from lumi_actors.cli.chat import streamed_reply
from lumi_actors.cli.diffs import rendered_diff
from lumi_actors.cli.markdown import MarkdownStream, rendered_markdown
from lumi_actors.messages.events import LanesPlanned, LaneUpdated, Question
from lumi_actors.messages.frontend import ShowWords
from lumi_actors.messages.jobs import Job, Lane
from lumi_actors.messages.task_state import TaskState

TERMINAL = Console(force_terminal=True, width=40)
PIPE = Console(force_terminal=False)
PATCH = """\
diff --git a/my b/f.py b/my b/f.py
index 1..2 100644
--- a/my b/f.py
+++ b/my b/f.py
@@ -9,3 +9,3 @@ def f():
 same
--- old
+++ new
 same
diff --git a/logo.png b/logo.png
new file mode 100644
Binary files /dev/null and b/logo.png differ"""


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("# Title\nSome **bold** and `code`.", "Title\n\nSome bold and code."),
        ("- a\n  - b\n\n7. c", "• a\n  • b\n\n7. c"),
        ("1. a\n1. b", "1. a\n2. b"),
        ("- " + "word " * 9, "• word word word word word word word\n  word word"),
        ("| a | b |\n|-|-|\n| long | 2 |", "a     b\n────  ─\nlong  2"),
        ("[docs](https://evil.test)", "docs (https://evil.test)"),
        ("[x]: https://a.test\n<!-- b --> List<T>", "[x]: https://a.test\n<!-- b --> List<T>"),
        ("pkg/__init__.py", "pkg/__init__.py"),
        ("\x1b[2J &#x202e; `\x07`", "\\x1b[2J \\u202e \\x07"),
    ],
)
def test_markdown_is_rendered_and_hides_nothing(source, shown):
    assert rendered_markdown(source, TERMINAL).plain == shown


def test_code_is_highlighted_and_can_be_copied():
    code = f"def f():\n\n    return '{'x' * 50}'"
    shown = rendered_markdown(f"```python\n{code}\n```", TERMINAL)
    assert "\n".join(shown.plain.split("\n")[1:-1]) == code
    assert "def" in [shown.plain[span.start : span.end] for span in shown.spans]


def test_a_stream_gives_out_only_whole_blocks():
    blocks = ["One\ntwo.\n\n", "```\na\n\nb\n```\n\n", "1. x\n   y\n", "2. z\n\n", "End.\n\n"]
    blocks.append("1. a\n1. b\n1. c\n")
    stream = MarkdownStream()
    given = [stream.add(letter) for letter in "".join(blocks)]
    assert list(filter(None, [*given, stream.end()])) == blocks


def test_only_the_end_of_a_long_block_is_laid_out_for_the_preview(monkeypatch):
    sizes = []

    def measured(source, console):
        sizes.append(len(source))
        return rendered_markdown(source, console)

    monkeypatch.setattr(streamed_reply, "rendered_markdown", measured)
    reply = streamed_reply.StreamedReply(TERMINAL)
    code = "".join(f"# {number}\n" for number in range(999))
    reply.add(ShowWords("reply", "", f"```\n{code}"))
    assert [row.plain for row in reply.preview(3)[:2]] == ["# 997", "# 998"]
    assert max(sizes) < 100


def test_a_diff_has_headings_and_line_numbers():
    assert rendered_diff(PATCH, TERMINAL).plain.split("\n") == [
        "my b/f.py +1 -1",
        "    ⋮  def f():",
        "    9  same",
        "   10 --- old",
        "   10 +++ new",
        "   11  same",
        "logo.png (new file, Binary files /dev/null and b/logo.png differ)",
    ]


def test_a_pipe_gets_the_text_as_it_was_written():
    assert rendered_markdown("# A **b**", PIPE).plain == "# A **b**"
    assert rendered_diff(PATCH, PIPE).plain == PATCH


def test_tasks_that_begin_alike_are_shown_where_they_differ():
    titles = [f"Add type hints to every function in src/{name}.py" for name in "ab"]
    lanes = tuple(Lane(id=str(n), title=title) for n, title in enumerate(titles))
    table = Board(TaskState([LanesPlanned("job", Job(lanes=lanes))])).table(width=80, rows=9)
    assert "…src/b.py" in table.plain


@pytest.mark.parametrize("count", [4, 30, 200])
def test_the_table_fits_and_begins_with_who_needs_the_person(count):
    lanes = tuple(Lane(id=f"lane-{n}", title=f"Mend part {n} " * 9) for n in range(count))
    last = lanes[-1].id
    state = TaskState([LanesPlanned("job", Job(lanes=lanes)), LaneUpdated(last, "running")])
    state.add(Question(last, "key", "command", "make"))
    rows = Board(state).table(width=80, rows=18).plain.split("\n")
    assert len(rows) <= 19
    assert max(map(len, rows)) <= 80
    assert rows[1].split()[:6] == [last, "needs", "you", "Mend", "part", str(count - 1)]
    assert ("more" in rows[-1]) == (count > 18)
