"""Reading, judging and editing a roadmap, with no process."""

from collections import Counter
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.jobs import LaneSpec, plan
from lumi_actors.messages.roadmap import RoadmapEntry, RoadmapSnapshot, tagged
from lumi_actors.messages.roadmap_requests import Proposer, ReconcilePatches, RoadmapSource
from lumi_actors.roadmap import draft
from lumi_actors.roadmap.document import Document
from lumi_actors.roadmap.evidence import ProjectEvidence
from lumi_actors.roadmap.reconcile import reconcile
from lumi_actors.roadmap.review import review

from roadmaps import NAME, roadmap

TODAY = date.today()
SAVINGS = {
    "clean": str.encode,
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "legacy": lambda text: text.encode("cp1252"),
    "capitals": lambda text: text.upper().encode(),
    "spaced": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
    "tight": lambda text: text.replace("\n\n", "\n").strip().encode(),
    "nbsp": lambda text: text.replace(" ", "\xa0").replace("&", "and").encode(),
}


def problems(text, **evidence):
    return review(Document(text.encode()), ProjectEvidence(**evidence), TODAY)


def patch(kind, item="SHOP-1", **more):
    return RoadmapEntry(kind, item, **{"text": "A good reason ✓", "evidence": "cart.py"} | more)


def ruled(now=None, seen=None, needs=(), may_complete=True, **lanes):
    now = now or roadmap().encode()
    snapshot = Document(seen or now)
    request = ReconcilePatches(
        RoadmapSource(NAME, now, "utf-8"),
        (RoadmapSnapshot(NAME, snapshot.version, snapshot.text()),),
        tuple(Proposer(name, 0, tuple(entries), ("a.py",)) for name, entries in lanes.items()),
        dict.fromkeys(lanes, ()) | dict(needs),
    )
    result = reconcile(request, may_complete, TODAY)
    return [each.violation or each.outcome for each in result.rulings], Document(result.data or now)


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
def test_a_roadmap_reads_the_same_however_it_is_saved(saved):
    document = Document(saved(roadmap()))
    assert document.is_managed
    assert not review(document, ProjectEvidence(), TODAY)
    items = [(item.id, item.section) for item in document.items]
    assert items == [("SHOP-1", 4), ("gift-cards", 4), ("invoices", 5), ("logins", 12)]


@pytest.mark.parametrize(
    ("old", "new", "severity", "line"),
    [
        ("## 6. Later", "## Later", "error", 44),
        ("Must Not Become", "Avoids", "error", 5),
        ("Coherent", "Fine", "error", 13),
        ("**Overall Code Soup Risk:** Low", "", "error", 48),
        ("**Status:** Coherent", "", "warning", 11),
        ("Risk:** Low", "Risk:** Some", "warning", 50),
        ("Sold in tens.", "### 3. a\n### 4. b\n### 5. c\n### 6. d", "warning", 33),
        ("A marketplace.", "TBD", "warning", 9),
        (str(TODAY), "01/02/2024", "stale", 56),
        (str(TODAY), "2024-13-40", "stale", 56),
        (str(TODAY), "9999-12-31", "stale", 56),
        (f"**Date:** {TODAY}", "", "stale", 54),
    ],
)
def test_each_problem_has_its_line(old, new, severity, line):
    found = problems(roadmap().replace(old, new))[0]
    assert (found.severity, found.line) == (severity, line)


@pytest.mark.parametrize(
    ("days", "commits", "is_stale"),
    [(14, 2, False), (15, 0, True), (7, 9, False), (8, 3, True), (-1, 0, False)],
)
def test_staleness(days, commits, is_stale):
    assert bool(problems(roadmap(days), commits=("c",) * commits)) == is_stale


def test_a_format_of_ones_own_is_not_managed():
    text = "# Plan\n## 1. Vision\n## 4. Now\n### 1. Tea\n## 5. Next\n## 6. Later\n"
    assert not Document(text.encode()).is_managed
    assert not problems(text)
    assert not Document(f"Ours is not this:\n````\n{roadmap()}````\n".encode()).is_managed
    assert not Document(roadmap().encode() + b"x" * 1_000_000).is_managed
    assert not Document(b"\xff\xfeodd").is_managed


def test_a_draft_is_valid_and_says_only_what_is_known():
    text = draft.drafted(ProjectEvidence(), TODAY)
    assert {each.severity for each in problems(text)} == {"warning"}
    assert "###" not in text
    filled = draft.mended(Document(text.encode()), ProjectEvidence("Tea."), TODAY)
    assert filled.raw == draft.drafted(ProjectEvidence("Tea."), TODAY)
    partial = Document(b"## 1. Project Center of Gravity\nIt must not become big.\n## 5. Next")
    whole = draft.completed(partial, ProjectEvidence(), TODAY)
    assert list(whole.sections) == list(range(1, 13))
    assert whole.raw.startswith(partial.raw[:56])


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
def test_a_date_is_stamped_in_place(saved):
    mended = draft.mended(Document(saved(roadmap(None))), ProjectEvidence(), TODAY)
    assert mended.data.replace(b"\xc2\xa0", b" ") == saved(roadmap()).replace(b"\xc2\xa0", b" ")


_PATCHES = st.builds(
    patch,
    st.sampled_from(
        [
            *("attach_evidence", "add_blocked_reason", "suggest_follow_up", "mark_complete"),
            *("reopen_item", "move_lane", "update_dependency"),
        ]
    ),
    st.sampled_from(["shop-1", "Gift cards", "next-1", "logins"]),
    to=st.sampled_from(["Now", "next", "6. Later"]),
)


@settings(max_examples=60)
@given(
    st.sampled_from(list(SAVINGS.values())),
    st.lists(_PATCHES, min_size=1, max_size=3, unique_by=lambda each: each.kind),
)
def test_patches_keep_every_line_of_the_users(saved, patches):
    def kept(document):
        """A moved item takes a new number."""
        lines = (line.rstrip("\r\n") for line in document.lines if line.strip())
        return Counter(line.translate(dict.fromkeys(b"12345")) for line in lines)

    before = Document(saved(roadmap()))
    outcomes, after = ruled(before.data, a=patches)
    assert set(outcomes) <= {"committed", "refused"}
    assert not review(after, ProjectEvidence(), TODAY)
    assert not kept(before) - kept(after)
    assert after.data[:20] == before.data[:20]
    assert all((end in after.raw) == (end in before.raw) for end in ("\r\n", "\r", "\n"))
    assert after.raw.count("\r") in (0, len(after.lines))
    assert after.raw.endswith(("\r", "\n")) == before.raw.endswith(("\r", "\n"))


def test_what_patches_write():
    owner = patch("update_ownership", to=r"Bo \1")
    move = patch("move_lane", "now-2", to="next")
    _, after = ruled(a=[owner, move, patch("attach_evidence", "now-2")])
    gift = "### 2. Gift cards\n\nSold in tens.\n\n"
    expected = roadmap().replace("Ada", r"Bo \1").replace(gift, "")
    assert after.raw == expected.replace("## 6.", f"{gift}**Evidence:** cart.py\n\n## 6.")
    unowned = roadmap().replace(" Ada", "\nOur words.")
    assert ruled(unowned.encode(), a=[owner])[1].raw == unowned.replace("\nOur", " Bo \\1\nOur")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Ada King | **Due:** 3 May", "Bo | **Due:** 3 May"),
        ("**Ada** <!-- ask Kim -->  ", "Bo <!-- ask Kim -->  "),
        ("Ada, who wrote the first cart.", "Bo (was: Ada, who wrote the first cart.)"),
    ],
)
def test_a_new_owner_costs_none_of_the_users_words(before, after):
    _, ended = ruled(
        roadmap().replace("Ada", before).encode(), a=[patch("update_ownership", to="Bo")]
    )
    assert ended.raw == roadmap().replace("Ada", after)


def test_words_beside_a_blank_outlast_its_filling():
    text = roadmap().replace("Sell tea at the café.", "_To be written: why._ Ask Kim.")
    assert "Ask Kim." in draft.mended(Document(text.encode()), ProjectEvidence("Tea."), TODAY).raw


def test_a_checkpoint_of_today_is_fresh_whatever_came_before():
    log = roadmap().replace("**Date:**", "**Date:** 2020-01-01\n\n**Date:**")
    assert not review(Document(log.encode()), ProjectEvidence(changed_manifests=("go.mod",)), TODAY)


@pytest.mark.parametrize(
    ("one", "other", "is_conflict"),
    [
        ("attach_evidence", "attach_evidence", False),
        ("attach_evidence", "mark_complete", False),
        ("mark_complete", "add_blocked_reason", False),
        ("update_dependency", "move_lane", False),
        ("advisory_only", "move_lane", False),
        ("move_lane", "move_lane", True),
        ("mark_complete", "move_lane", True),
        ("add_blocked_reason", "add_blocked_reason", True),
    ],
)
def test_rival_patches_both_fail_unless_their_lanes_are_ordered(one, other, is_conflict):
    lanes = {"c": [patch(one, to="Next")], "a": [patch(other, "now-1", to="Later")]}
    assert ruled(**lanes)[0].count("roadmap_projection_conflict") == 2 * is_conflict
    assert "roadmap_projection_conflict" not in ruled(needs={"c": ("b",), "b": ("a",)}, **lanes)[0]


def test_only_additions_rebase():
    entries = [patch("attach_evidence"), patch("move_lane", to="Next")]
    entries.append(patch("add_blocked_reason", policy="fail_on_conflict"))
    seen = roadmap().encode()
    assert ruled(seen + b"More.\n", seen, a=entries)[0] == ["rebased", "refused", "refused"]
    assert set(ruled(SAVINGS["bom and crlf"](roadmap()), seen, a=entries)[0]) == {"committed"}


@pytest.mark.parametrize(
    "entry",
    [
        patch("attach_evidence", "nothing"),
        patch("attach_evidence", text="short"),
        patch("attach_evidence", confidence=0.4),
        patch("attach_evidence", "logins", policy="require_explicit_reopen"),
        patch("mark_complete", evidence=""),
        patch("reopen_item"),
        patch("move_lane", to="Archive"),
        patch("move_lane", to="Later", origin="Next"),
        patch("move_lane", "logins", to="Now"),
        patch("suggest_follow_up", to="invoices"),
    ],
    ids=str,
)
def test_unsound_patches_change_nothing(entry):
    outcomes, after = ruled(a=[entry])
    assert outcomes == ["refused"]
    assert after.raw == roadmap()


def test_a_patch_that_would_damage_the_file_is_refused():
    unclosed = (roadmap() + "```\n").encode()
    outcomes, after = ruled(unclosed, a=[patch("mark_complete")])
    assert outcomes == ["roadmap_seal_integrity"]
    assert after.data == unclosed


def test_some_notes_become_patches():
    sure = list(tagged("[local_roadmap:completion_confidence:shop-1:0.95]"))
    assert ruled(a=sure)[1].find("SHOP-1").section == 12
    assert ruled(a=sure, may_complete=False)[0] == ["refused"]
    needs = tagged("[local_roadmap:dependency_observation:invoices:It depends on SHOP-1]")
    assert "**Dependency:** SHOP-1" in ruled(a=needs)[1].raw
    assert ruled(a=tagged("[local_roadmap:todo_state:invoices:move the button]"))[0] == []
    smuggled = tagged("[local_roadmap:todo_state:invoices:mark it complete]")
    assert ruled(a=smuggled)[0] == ["roadmap_merge_safety"]


def test_tags():
    tags = "[Roadmap_Item:A-1][roadmap_read_set:b, c] [PROPOSE-PATCH:Move_Lane:A-1:to=Now"
    (lane,) = plan([LaneSpec(f"Work. {tags} | rationale=a: b, c=d|confidence=80%]")])
    assert lane.prompt == "Work."
    assert lane.roadmap_items == ("A-1", "b", "c")
    assert lane.roadmap_entries == (
        RoadmapEntry("move_lane", "A-1", "a: b, c=d", "", 0.8, to="Now"),
    )
    for wrong in ("delete:A-1", "move_lane:A-1:where=Now", "move_lane:A-1:confidence=2"):
        with pytest.raises(BadUsage):
            plan([LaneSpec(f"Work. [propose_patch:{wrong}]")])
