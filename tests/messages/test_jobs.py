import pytest

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.jobs import LaneSpec, plan
from lumi_actors.messages.patterns import outside, rooted


def test_tags_are_read_and_keys_override_them():
    tags = "[Execution_Mode: READ_ONLY] [write_set:a, b/[xy]] [depends_on:FIRST, 0] [read_set:r]"
    _, tagged, keyed = plan(
        [
            LaneSpec("First.", id="first"),
            LaneSpec(f"{tags} Look at [this]."),
            LaneSpec(f"{tags} Go.", mode="mutation", write_set=["c"], depends_on=[1]),
        ]
    )
    assert (tagged.prompt, tagged.mode) == ("Look at [this].", "read_only")
    assert (tagged.write_set, tagged.depends_on) == (("/a", "/b/[xy]"), ("first",))
    assert (keyed.mode, keyed.write_set, keyed.depends_on) == ("mutation", ("/c",), ("1",))


@pytest.mark.parametrize(
    ("specs", "said"),
    [
        ([], "between 1 and 1,000"),
        ([LaneSpec("Go.")] * 1001, "between 1 and 1,000"),
        ([LaneSpec(" [write_set:a] ")], "empty"),
        ([LaneSpec("Go.", id=1), LaneSpec("Go.")], "two lanes"),
        ([LaneSpec("Go.", id="@root")], "an id"),
        ([LaneSpec("Go. [execution_mode:fast]")], "unknown mode 'fast'"),
        ([LaneSpec("Go.", depends_on=["nobody"])], "nobody"),
        ([LaneSpec("Go. [depends_on:0]")], "0 -> 0"),
        ([LaneSpec("Go.", write_set=[])], "write set is empty"),
        ([LaneSpec("Go.", write_set=["../x"])], "inside the workspace"),
        ([LaneSpec("Go.", write_set=["[z-a]"])], "not a valid"),
    ],
)
def test_lanes_that_could_never_run_are_refused(specs, said):
    with pytest.raises(BadUsage, match=said):
        plan(specs)


def test_a_write_set_is_relative_to_the_root():
    write_set = tuple(map(rooted, ["README.md", "*.py", "./docs/", "!docs/api.md"]))
    strays = ["sub/README.md", "docs/api.md", "sub/docs/a"]
    assert outside(write_set, ["README.md", "a/b.py", "docs/a/b", *strays]) == strays
