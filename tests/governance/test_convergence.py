import pytest
from hypothesis import given
from hypothesis import strategies as st

from lumi_actors.governance.findings.contradictions import contradictions
from lumi_actors.governance.findings.convergence import weigh
from lumi_actors.governance.findings.examining import stated
from lumi_actors.messages.findings import CONFIDENCES, CRITICALITIES, Evidence, Finding, Probe
from lumi_actors.messages.jobs import Lane
from lumi_actors.testing.scripted_model import (
    ScriptedReply,
    call,
    chunk,
    finish,
    read,
    shell,
    write,
)

READER = {"mode": "read_only"}


def report(*findings):
    return call("attempt_completion", result="Done.", findings=findings)


def citing(path, excerpt, claim="It is so.", **fields):
    evidence = [{"kind": "file", "path": path, "excerpt": excerpt}]
    return {"claim": claim, "confidence": "high", "evidence": evidence} | fields


def standings(ended):
    return {f["id"]: f["standing"] for f in ended.verdict["convergence"]["findings"]}


def probes(ended):
    return [probe["outcome"] for probe in ended.verdict["convergence"]["probes"]]


@pytest.fixture(autouse=True)
def files(project):
    project["config.py"] = "RETRIES = 3\r\nTIMEOUT   = 5\r\n"
    project["client.py"] = "import config\nfor _ in range(config.RETRIES): pass\n"


def test_evidence_must_be_what_the_lane_saw(project, model):
    findings = [
        citing("./config.py:1", "RETRIES = 3\nTIMEOUT = 5"),
        citing("client.py", "import config"),  # true, but never read
        citing("config.py", "RETRIES = 9"),
        citing("other.py", "RETRIES = 3"),
        citing("", "7 tests failed"),
        citing("missing.py", "There is no file"),
        {"claim": "A guess. [Confidence: LOW]"},
    ]
    looks = read("config.py"), read("missing.py"), shell("echo $((3+4)) tests failed; false")
    model.play("a", *looks, report({"claim": "X", "confidence": "sure"}), report(*findings))
    model.play("b")
    ended = project.run("--yes", *project.job(a=READER, b={"depends_on": ["a"]}))
    assert ended.code == 0
    assert "one of low, unknown, medium, high" in model.told("a")[3]
    assert [name for name, s in standings(ended).items() if s == "accepted"] == ["a#1", "a#5"]
    assert ended.verdict["decision"] == "converge_with_uncertainty"
    assert ended.verdict["sealed"]
    assert "a#7 [tentative] A guess." in model.requests["b"][0].news
    shown = project.command("show").out
    assert "a#3 [tentative]" in shown
    assert "NEVER SEEN: config.py RETRIES = 9" in shown


def test_a_lanes_own_words_are_no_evidence(project, model):
    guess = ScriptedReply(
        [chunk(content="I think config.py has SECRET = 1."), *read("client.py").chunks]
    )
    recalled = call("recall_evidence", pattern="SECRET")
    model.play("a", guess, recalled, report(citing("config.py", "SECRET = 1")))
    assert standings(project.run(*project.job(a=READER))) == {"a#1": "tentative"}
    assert "SECRET = 1" in model.told("a")[1]


def test_tags_in_a_result_make_a_finding():
    text = (
        "It leaks. [confidence:high] [confidence:low][Criticality: Critical]\n- Assumption: Linux"
    )
    (found,) = stated(Lane(id="a"), text, ())
    assert (found.confidence, found.criticality, found.assumptions) == (
        "low",
        "critical",
        ("Linux",),
    )
    assert stated(Lane(id="a"), "Edited.", ()) == []
    assert stated(Lane(id="a", mode="audit_only"), "[confidence:99]", ())[0].confidence == "unknown"


def test_high_confidence_overrides_nothing(project, model):
    model.play("a", shell("touch stray"), finish("All is well. [confidence:high]"))
    ended = project.run("--yes", "--max-repairs", "0", *project.job(a={"write_set": ["f"]}))
    assert ended.code == 1
    assert "stray" not in project
    assert standings(ended) == {"a#1": "rejected"}
    assert ended.verdict["continuation"] == "reject_invalid_result"


DOUBT = {"claim": "Nothing reads RETRIES.", "confidence": "low", "criticality": "critical"}


def test_a_probe_with_new_evidence_lets_a_doubtful_change_merge(project, model):
    probe = shell("touch probed"), write("probed", ""), read("client.py")
    verdict = report(citing("client.py", "import config", answer="true"))
    model.play("a", write("f", ""), report(DOUBT))
    model.play("probe", *probe, verdict)
    ended = project.run("--approve", "edit", "--max-lanes", "1", *project.job(a={}))
    assert ended.code == 0
    assert ended.lanes == {"a": "completed"}
    assert "f" in project
    assert "probed" not in project
    assert probes(ended) == ["confirmed"]
    assert standings(ended) == {"a#1": "accepted"}
    assert "Nothing reads RETRIES." in model.requests["probe"][0].news


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [
        (report(citing("client.py", "range(config.RETRIES)", answer="false")), "refuted"),
        (report(citing("client.py", "import config", "It is wrong.")), "inconclusive"),
        (
            report(citing("client.py", "import config", answer="true", confidence="low")),
            "inconclusive",
        ),
        (report(citing("client.py", "invented", answer="true")), "plateau"),
    ],
)
def test_a_change_on_an_open_critical_claim_is_kept_and_not_merged(
    project, model, verdict, outcome
):
    model.play("a", write("f", ""), report(DOUBT))
    model.play("probe", read("client.py"), verdict)
    ended = project.run("--yes", *project.job(a={}))
    assert ended.code == 1
    assert "f" not in project
    assert "unsafe_under_all_interpretations" in ended.out
    assert "critical_mutation_uncertainty" in ended.violations
    assert ended.verdict["continuation"] == "halt_for_conflict"
    assert probes(ended) == [outcome]
    assert project.command("apply", "--lane", "a").code == 0
    assert "f" in project


def test_a_resumed_lane_may_repair_an_unsafe_claim(project, model):
    model.play("a", write("f", ""), report(DOUBT), report({"claim": "Safe either way."}))
    assert project.run("--yes", "--max-probes", "0", *project.job(a={})).code == 1
    assert project.command("resume").code == 0
    assert "f" in project
    assert "Establish it with evidence" in model.told("a")[-1]


def test_a_refuted_claim_cannot_come_back_in_other_words(project, model):
    again = DOUBT | {"claim": "RETRIES is unused.", "confidence": "high"}
    model.play("a", write("f", ""), report(DOUBT), report(again))
    model.play("probe", read("client.py"), report(citing("client.py", "RETRIES", answer="false")))
    assert project.run("--yes", "--max-probes", "1", *project.job(a={})).code == 1
    ended = project.command("resume", "--json")
    assert ended.code == 1
    assert "f" not in project
    assert probes(ended) == ["refuted"]


@pytest.mark.parametrize("mode", ["mutation", "read_only"])
def test_a_probe_waits_for_a_larger_budget(project, model, mode):
    model.play(
        "agent", call("use_subagents", lanes=[{"prompt": "Go.", "model": "a", "mode": mode}])
    )
    model.play("a", write("f", ""), report(DOUBT))
    model.play("probe", read("client.py"), report(citing("client.py", "RETRIES", answer="true")))
    ended = project.run("Work.", "--yes", "--price", "0,40000", "--max-cost", "3")
    assert ended.code == 1
    assert "--max-cost" in ended.result["summary"]
    assert not model.requests["probe"]
    assert not ended.verdict["sealed"]
    ended = project.command("resume", "--json", "--max-cost", "99")
    assert ended.code == 0
    assert probes(ended) == ["confirmed"]
    assert ("f" in project) == (mode == "mutation")


def test_a_plateau_ends_probing_and_fails_no_reader(project, model):
    first = citing("config.py", "RETRIES = 3", **DOUBT)
    same = citing("./config.py", " RETRIES  = 3", answer="true")
    model.play("a", read("config.py"), report(first, DOUBT | {"claim": "Two."}))
    model.play("probe", read("config.py"), report(same))
    ended = project.run(*project.job(a=READER))
    assert ended.code == 0
    assert probes(ended) == ["plateau"]
    assert len(model.requests["probe"]) == 2
    assert ended.verdict["continuation"] == "accept_with_advisories"


def test_the_parent_hears_how_a_contradiction_was_settled(project, model):
    def answer(text, **fields):
        return {
            "claim": f"It retries {text} times.",
            "subject": "Retries?",
            "answer": text,
        } | fields

    probe = read("config.py"), report(citing("config.py", "RETRIES = 3", answer="false"))
    model.play("a", report(answer("5", confidence="high", criticality="critical")))
    model.play("probe", *probe)
    model.play("b", report(answer("3", confidence="high", subject="retries")))
    lanes = [{"id": name, "prompt": "Look.", "model": name, **READER} for name in "ab"]
    (told,) = project.play(call("use_subagents", lanes=lanes))
    assert "a#1 [rejected, critical] It retries 5 times. (refuted by @probe-" in told
    assert "b#1 [accepted]" in told
    assert "It retries 3 times." in model.requests["probe"][0].news


def test_a_later_lane_can_put_merged_work_in_doubt(project, model):
    model.play("a", write("f", ""), report(DOUBT | {"confidence": "high"}))
    model.play("probe")
    model.play("b", report({"claim": "Something does.", "contradicts": ["a#1"]}))
    ended = project.run("--yes", *project.job(a={}, b={"depends_on": ["a"], **READER}))
    assert ended.code == 1
    assert ended.violations == {"critical_mutation_uncertainty"}
    assert "a#1" in ended.result["summary"]
    assert project.command("resume").code == 0
    assert project.receipt()["continuationDecision"] == "accept_with_advisories"


def finding(lane, **fields):
    return Finding(id=f"{lane}#1", lane=lane, **{"claim": lane, "confidence": "high"} | fields)


SEEN = (Evidence(excerpt="x"),)


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        (
            {"assumptions": ("p",), "scope": "s"},
            {"assumptions": ("q",), "scope": "t"},
            "assumption",
        ),
        ({"timeframe": "v1", "scope": "s"}, {"timeframe": "v2", "scope": "t"}, "timeframe"),
        ({"scope": "s", "evidence": SEEN}, {"scope": "t", "evidence": SEEN}, "scope"),
        ({"scope": "S", "evidence": SEEN}, {"scope": "s", "evidence": SEEN}, "evidence_conflict"),
        ({"assumptions": ("p",)}, {}, "mutually_exclusive_claim"),
    ],
)
def test_contradictions_are_declared_and_classified(one, other, kind):
    assert not contradictions(
        [finding("a", claim="It is.", **one), finding("b", claim="It isn't.")]
    )
    (found,) = contradictions([finding("a", **one), finding("b", contradicts=("a",), **other)])
    assert found.kind.removeprefix("different_") == kind


stances = st.fixed_dictionaries(
    {
        "confidence": st.sampled_from(CONFIDENCES),
        "criticality": st.sampled_from(CRITICALITIES),
        "subject": st.sampled_from(["", "s"]),
        "answer": st.sampled_from(["", "true", "false"]),
        "evidence": st.lists(st.builds(Evidence, excerpt=st.sampled_from("xyzw")), max_size=1),
    }
)


@given(st.lists(stances, max_size=6), st.data())
def test_probes_never_exceed_two_and_none_is_repeated(given_stances, data):
    findings = [finding(str(n), **stance) for n, stance in enumerate(given_stances)]
    done = []
    while (weighing := weigh(findings, (), done, 2)).unprobed:
        assert all(result.outcome != "plateau" for result in weighing.probes)
        lane = weighing.unprobed[0].removesuffix("#1")
        done.append(Probe(f"p{lane}", lane, lane, (finding("p", **data.draw(stances)),)))
        assert len({probe.claim for probe in done}) == len(done) <= 2
