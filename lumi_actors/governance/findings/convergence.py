"""Weighs a swarm's findings, and says which claim to probe next. No I/O happens here.

A critical claim is open while it is tentative or directly contradicted. A probe settles it only
with evidence that nobody had cited. A probe that brings none is a plateau, and ends all probing.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from lumi_actors.governance.findings.contradictions import contradictions, folded
from lumi_actors.governance.findings.examining import squeezed
from lumi_actors.messages.findings import (
    Contradiction,
    Doubt,
    Evidence,
    Finding,
    Judgement,
    Probe,
    ProbeResult,
    Standing,
    Weighing,
)
from lumi_actors.messages.text import one_line

Standings = dict[str, tuple[Standing, str]]


def weigh(
    findings: Sequence[Finding], invalid: Collection[str], probes: Sequence[Probe], max_probes: int
) -> Weighing:
    """`invalid` are the lanes that have failed."""
    valid = [finding for finding in findings if finding.lane not in invalid]
    results = list(_results(probes, findings))
    disputes = contradictions(valid)
    standings: Standings = {
        f.id: ("tentative", f.doubt) if f.doubt else ("accepted", "") for f in valid
    }
    # A lane cannot get round a probe by saying the same thing in other words.
    probed = {p.source for p, r in zip(probes, results, strict=True) if r.outcome != "confirmed"}
    bare = [f for f in valid if f.lane in probed and f.is_critical and not (f.evidence or f.doubt)]
    standings |= {f.id: ("tentative", "it cites no evidence, after a probe") for f in bare}
    standings |= _settled(results, disputes)
    standings |= {f.id: ("rejected", "its lane failed") for f in findings if f.lane in invalid}
    standing = [finding for finding in valid if standings[finding.id][0] != "rejected"]
    ids = {finding.id for finding in standing}
    disputes = [dispute for dispute in disputes if ids.issuperset(dispute.findings)]
    disputed = {name for dispute in disputes if dispute.is_direct for name in dispute.findings}
    unsafe = [
        finding.id
        for finding in valid
        if finding.is_critical
        and (standings[finding.id][0] != "accepted" or finding.id in disputed)
    ]
    may_probe = len(probes) < max_probes and all(r.outcome != "plateau" for r in results)
    untested = ids - {result.finding for result in results}
    return Weighing(
        findings=tuple(
            Judgement(
                id=f.id,
                lane=f.lane,
                claim=f.claim,
                standing=standings[f.id][0],
                criticality=f.criticality,
                why=standings[f.id][1],
            )
            for f in findings
        ),
        contradictions=tuple(disputes),
        probes=tuple(results),
        doubts=(*_doubts(standing, standings, disputes), *_refutations(results)),
        unsafe=tuple(unsafe),
        unprobed=tuple(name for name in unsafe if may_probe and name in untested),
    )


def _results(probes: Sequence[Probe], findings: Sequence[Finding]) -> Iterator[ProbeResult]:
    claims = {(finding.lane, folded(finding.claim)): finding for finding in findings}
    known = {part for finding in findings for part in _content(finding.evidence)}
    for probe in probes:
        withdrawn = Finding(probe.claim, id=one_line(probe.claim), lane=probe.source)
        tested = claims.get((probe.source, folded(probe.claim)), withdrawn)
        fresh = [f for f in probe.findings or () if not known.issuperset(_content(f.evidence))]
        known.update(part for each in fresh for part in _content(each.evidence))
        verdicts = {_verdict(each, tested) for each in fresh if not each.doubt} - {None}
        if probe.findings is None:
            yield ProbeResult(probe.lane, tested.id, "unfinished")
        elif len(verdicts) == 1:
            yield ProbeResult(probe.lane, tested.id, "confirmed" if True in verdicts else "refuted")
        else:
            yield ProbeResult(probe.lane, tested.id, "inconclusive" if fresh else "plateau")


def _content(evidence: Iterable[Evidence]) -> Iterator[str]:
    """The same lines are the same evidence, under whatever label and however they are split."""
    for each in evidence:
        yield from filter(None, map(squeezed, (each.excerpt.strip() or each.path).splitlines()))


def _verdict(finding: Finding, tested: Finding) -> bool | None:
    """None unless the probe says in so many words which way its evidence points."""
    answer = folded(finding.answer)
    if answer == "false" or {tested.id, tested.lane} & set(finding.contradicts):
        return False
    if answer == "true" or (not answer and folded(finding.claim) == folded(tested.claim)):
        return True
    if answer and tested.answer and folded(finding.subject) == folded(tested.subject):
        return answer == folded(tested.answer)
    return None


def _settled(results: Sequence[ProbeResult], disputes: Sequence[Contradiction]) -> Standings:
    standings: Standings = {}
    for result in results:
        if result.outcome == "refuted":
            standings[result.finding] = "rejected", f"refuted by {result.lane}"
        elif result.outcome == "confirmed":
            for dispute in disputes:
                if dispute.is_direct and result.finding in dispute.findings:
                    why = f"{result.lane} confirmed {result.finding}, which contradicts it"
                    standings |= dict.fromkeys(dispute.findings, ("rejected", why))
            standings[result.finding] = "accepted", f"confirmed by {result.lane}"
    return standings


def _doubts(
    findings: Sequence[Finding], standings: Standings, disputes: Sequence[Contradiction]
) -> Iterator[Doubt]:
    for finding in findings:
        standing, why = standings[finding.id]
        if standing == "tentative":
            yield Doubt(finding.id, why, "a file or an output that shows it directly")
        if finding.ambiguity:
            yield Doubt(finding.id, finding.ambiguity, "the user's word on what is meant")
    for dispute in disputes:
        one, other = dispute.findings
        premise = dispute.kind.removeprefix("different_")
        needed = "evidence that rules one out" if dispute.is_direct else f"which {premise} applies"
        yield Doubt(other, f"contradicts {one}: {dispute.kind}", needed)


def _refutations(results: Sequence[ProbeResult]) -> Iterator[Doubt]:
    for result in results:
        if result.outcome == "refuted":
            yield Doubt(result.finding, f"refuted by {result.lane}", "a review of what rests on it")
