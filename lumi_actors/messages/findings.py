"""What a lane says that it has found out: as the model gives it, and once it has been examined."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Standing = Literal["accepted", "tentative", "rejected"]

# Each begins with the most cautious value.
CONFIDENCES = ("low", "unknown", "medium", "high")
CRITICALITIES = ("critical", "important", "advisory")
REASONS = (
    *("direct_evidence", "indirect_evidence", "underspecified_goal", "conflicting_evidence"),
    *("missing_context", "exploratory_hypothesis", "model_uncertainty", "other"),
)
AMBIGUITIES = (
    *("multiple_valid_interpretations", "missing_success_criteria", "missing_scope_boundary"),
    *("insufficient_source_material", "subjective_judgment", "open_ended_exploration"),
    "conflicting_constraints",
)
UNSTATED = "unknown confidence"
MAX_FINDINGS = 50
MAX_REFERENCES = 20
MAX_CHARACTERS = 4000

_Text = Annotated[str, Meta(max_length=MAX_CHARACTERS)]
_FEW = Meta(max_length=MAX_REFERENCES)


class Evidence(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    kind: Annotated[_Text, Meta(description="file, search or command.")] = ""
    path: _Text = ""
    label: _Text = ""
    excerpt: Annotated[_Text, Meta(description="Copied exactly from a tool result.")] = ""


class Statement(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    claim: _Text
    evidence: Annotated[tuple[Evidence, ...], _FEW] = ()
    confidence: Annotated[str, Meta(description="high, medium or low.")] = ""
    confidence_reason: Annotated[str, Meta(description=", ".join(REASONS))] = ""
    criticality: Annotated[
        str,
        Meta(description="critical if the work is unsafe should it be false; else important."),
    ] = ""
    assumptions: Annotated[tuple[_Text, ...], _FEW] = ()
    subject: Annotated[_Text, Meta(description="A question that other lanes answer too.")] = ""
    answer: Annotated[_Text, Meta(description="To the subject, in a word or two.")] = ""
    scope: _Text = ""
    timeframe: _Text = ""
    contradicts: Annotated[
        tuple[_Text, ...], _FEW, Meta(description="Ids of findings that you were shown.")
    ] = ()
    ambiguity: Annotated[
        str, Meta(description=f"If the task is unclear: {', '.join(AMBIGUITIES)}")
    ] = ""


class Finding(Statement, frozen=True, kw_only=True):
    """Its evidence is only what the lane really saw."""

    id: str  # `lane#1`
    lane: str
    unseen: tuple[Evidence, ...] = ()  # cited, and in none of the lane's tool results

    @property
    def doubt(self) -> str:
        """Why it is only tentative."""
        if self.confidence not in ("high", "medium"):
            reason = f": {self.confidence_reason}" if self.confidence_reason else ""
            return f"{self.confidence} confidence{reason}"
        return "it cites evidence that its lane never saw" if self.unseen else ""

    @property
    def is_critical(self) -> bool:
        return self.criticality == "critical"


class Probe(Struct, frozen=True):
    """A read-only lane that has tested one claim."""

    lane: str
    source: str  # the lane that made the claim
    claim: str
    findings: tuple[Finding, ...] | None  # None if it has not completed


class Judgement(Struct, frozen=True):
    id: str
    lane: str
    claim: str
    standing: Standing
    criticality: str
    why: str  # it has that standing; empty if it is plainly accepted


class Contradiction(Struct, frozen=True):
    findings: tuple[str, str]
    kind: Literal[
        "different_assumption",
        "different_timeframe",
        "different_scope",
        "evidence_conflict",
        "mutually_exclusive_claim",
    ]

    @property
    def is_direct(self) -> bool:
        """Nothing that the lanes declared can make both true."""
        return self.kind in ("evidence_conflict", "mutually_exclusive_claim")


class ProbeResult(Struct, frozen=True):
    lane: str
    finding: str  # its id or, once its lane has withdrawn it, its claim
    outcome: Literal["confirmed", "refuted", "inconclusive", "plateau", "unfinished"]


class Doubt(Struct, frozen=True):
    """What is still uncertain about a finding, and the evidence that would settle it."""

    finding: str
    cause: str
    needed: str


class Weighing(Struct, frozen=True):
    findings: tuple[Judgement, ...] = ()
    contradictions: tuple[Contradiction, ...] = ()  # that no probe has settled
    probes: tuple[ProbeResult, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    unsafe: tuple[str, ...] = ()  # critical findings that are open or refuted
    unprobed: tuple[str, ...] = ()  # those of them that may still be probed
