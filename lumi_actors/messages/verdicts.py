"""What governance is told of a swarm's run, and what it makes of it."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from lumi_actors.messages.checks import CheckResult, Weakening
from lumi_actors.messages.conversation import Usage
from lumi_actors.messages.findings import UNSTATED, Finding, Judgement, Probe, Weighing
from lumi_actors.messages.jobs import Lane
from lumi_actors.messages.merging import Join
from lumi_actors.messages.roadmap import PatchRuling, RoadmapLinkage
from lumi_actors.messages.text import one_line

Phase = Literal["baseline", "lanes", "probes", "final_check", "roadmap", "done"]
Decision = Literal[
    "block_hard_failure",
    "restart_invalid_lane",
    "targeted_probe",
    "converge_with_uncertainty",
    "converge",
]
Continuation = Literal[
    "accept",
    "accept_with_advisories",
    "targeted_probe",
    "targeted_repair",
    "recover_and_resume",
    "reject_invalid_result",
    "halt_for_conflict",
]

_MEANING: dict[Continuation, str] = {
    "accept": "The result can be relied on.",
    "accept_with_advisories": "The result can be used; do not present what is in doubt as fact.",
    "targeted_probe": "Check the open critical claims before relying on the result.",
    "targeted_repair": "Merged work stands. Only what failed needs doing again.",
    "recover_and_resume": "The swarm has not finished. Its work is kept.",
    "reject_invalid_result": "Do not rely on this result.",
    "halt_for_conflict": "Do not build on this result. A person must decide.",
}


class LaneRecord(Struct, frozen=True, kw_only=True):
    lane: Lane
    attempt: int = 0
    status: str
    cause: str = ""
    summary: str = ""
    usage: Usage = Usage()
    merged: tuple[str, ...] = ()
    refusals: tuple[str, ...] = ()  # each violation that the gate sent it back for
    findings: tuple[Finding, ...] = ()
    tool_calls: int = 0
    ran: bool = True  # since the swarm's last receipt
    checks: tuple[CheckResult, ...] = ()
    joins: tuple[Join, ...] = ()
    weakened: tuple[Weakening, ...] = ()
    commit: str | None = None


class SwarmRecord(Struct, frozen=True, kw_only=True):
    swarm: str
    phase: Phase  # how far the run got
    lanes: tuple[LaneRecord, ...]
    probe_lanes: tuple[LaneRecord, ...] = ()
    probes: tuple[Probe, ...] = ()
    failed_check: str | None = None  # the job's, if it was run at the end
    parent: str | None = None  # the attempt before
    roadmap: RoadmapLinkage | None = None


class Breach(Struct, frozen=True):
    name: str
    severity: Literal["hard", "repairable", "advisory"]
    lane: str | None
    detail: str

    def __str__(self) -> str:
        lane = f" in lane {self.lane}" if self.lane else ""
        return f"{self.name}{lane}: {one_line(self.detail, 300)}"


class Verdict(Struct, frozen=True):
    attempt: str
    checksum: str
    sealed: bool
    decision: Decision
    continuation: Continuation
    violations: tuple[Breach, ...]
    convergence: Weighing
    roadmap: tuple[PatchRuling, ...] = ()

    @property
    def passed(self) -> bool:
        return all(map(_is_advice, self.violations))

    @property
    def hard(self) -> list[Breach]:
        return [breach for breach in self.violations if breach.severity == "hard"]

    def synthesis(self, limit: int | None = None) -> str:
        """`limit` is the most lines of each kind; those that matter most come first."""
        weighing = self.convergence
        advisories = {v.name for v in self.violations if _is_advice(v)}
        sections: dict[str, Iterable[object]] = {
            "Violations": (breach for breach in self.violations if not _is_advice(breach)),
            "Findings": map(described, sorted(weighing.findings, key=_urgency)),
            "Probes": (f"{p.lane} on {p.finding}: {p.outcome}" for p in weighing.probes),
            "Roadmap": self.roadmap,
            # Every plain report has an unstated confidence, which would hide the rest.
            "In doubt": (
                f"{doubt.finding}: {doubt.cause}. Needed: {doubt.needed}"
                for doubt in weighing.doubts
                if doubt.cause != UNSTATED
            ),
        }
        lines = [f"Decision: {self.continuation}. {_MEANING[self.continuation]}"]
        lines += (line for name in sections for line in _listed(name, [*sections[name]], limit))
        lines += [f"Advisories: {', '.join(sorted(advisories))}"] if advisories else []
        return "\n".join(lines)


def described(finding: Judgement) -> str:
    weight = "" if finding.criticality == "advisory" else f", {finding.criticality}"
    why = f" ({finding.why})" if finding.why and finding.standing != "tentative" else ""
    return f"{finding.id} [{finding.standing}{weight}] {one_line(finding.claim, 500)}{why}"


def _is_advice(breach: Breach) -> bool:
    return breach.severity == "advisory"


def _urgency(finding: Judgement) -> tuple[bool, bool]:
    return finding.criticality != "critical", finding.criticality != "important"


def _listed(title: str, items: list[object], limit: int | None) -> Iterator[str]:
    if items:
        yield f"{title}:"
        yield from (f"- {item}" for item in items[:limit])
    if limit and len(items) > limit:
        yield f"- and {len(items) - limit:,} more"
