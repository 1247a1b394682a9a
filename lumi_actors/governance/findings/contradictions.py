"""Which findings contradict each other, going only by what their lanes declared. No I/O."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from lumi_actors.governance.findings.examining import squeezed
from lumi_actors.messages.findings import Contradiction, Finding

MAX_POSITIONS = 16  # on one subject, that each finding is compared with


def contradictions(findings: Sequence[Finding]) -> list[Contradiction]:
    pairs: dict[frozenset[str], Contradiction] = {}
    for one, other in (*_declared(findings), *_by_subject(findings)):
        if one is not other:
            pairs.setdefault(frozenset((one.id, other.id)), _classified(one, other))
    return list(pairs.values())


def folded(text: str) -> str:
    return squeezed(text).casefold().rstrip(".?!")


def _declared(findings: Sequence[Finding]) -> Iterator[tuple[Finding, Finding]]:
    """A lane's id stands for all of its findings."""
    named = defaultdict[str, list[Finding]](list)
    for finding in findings:
        for name in (finding.id, finding.lane):
            named[folded(name)].append(finding)
    for finding in findings:
        for name in finding.contradicts:
            yield from ((other, finding) for other in named.get(folded(name), ()))


def _by_subject(findings: Sequence[Finding]) -> Iterator[tuple[Finding, Finding]]:
    """Each is set against the first to take each position, so the pairs do not grow as a square."""
    answering = [each for each in findings if folded(each.subject) and folded(each.answer)]
    positions = defaultdict[str, dict[object, Finding]](dict)
    for finding in answering:
        position = (folded(finding.answer), *_premises(finding))
        positions[folded(finding.subject)].setdefault(position, finding)
    for finding in answering:
        for first in islice(positions[folded(finding.subject)].values(), MAX_POSITIONS):
            if folded(first.answer) != folded(finding.answer):
                yield first, finding


def _premises(finding: Finding) -> tuple[frozenset[str], str, str]:
    assumptions = frozenset(map(folded, finding.assumptions))
    return assumptions, folded(finding.timeframe), folded(finding.scope)


def _classified(one: Finding, other: Finding) -> Contradiction:
    """A premise explains the difference only if both sides state one."""
    ids = one.id, other.id
    assumed, timed, scoped = (
        bool(a and b and a != b) for a, b in zip(_premises(one), _premises(other), strict=True)
    )
    if assumed:
        return Contradiction(ids, "different_assumption")
    if timed:
        return Contradiction(ids, "different_timeframe")
    if scoped:
        return Contradiction(ids, "different_scope")
    if one.evidence and other.evidence:
        return Contradiction(ids, "evidence_conflict")
    return Contradiction(ids, "mutually_exclusive_claim")
