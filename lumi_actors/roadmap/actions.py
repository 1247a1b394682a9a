"""What the tool, the slash command and the command can be asked to do. No I/O happens here."""

from lumi_actors.messages.errors import BadUsage
from lumi_actors.messages.text import one_line

# Each report, with the other names that it answers to.
REPORTS = {
    "status": ("", "guide", "cockpit", "progress", "watch"),
    "validate": ("doctor", "last_error", "explain_gate", "explain_stale"),
    "evidence": ("checkpoint",),
    "template": (),
}
FILL = {"fill": ("apply_bootstrap_fill",)}
PROPOSALS = {"note": ("local_roadmap",), "patch": ("propose_patch",)}


def action_of(given: str, actions: dict[str, tuple[str, ...]]) -> str:
    word = given.strip().lower().replace("-", "_")
    for action, others in actions.items():
        if word in (action, *others):
            return action
    raise BadUsage(f"There is no action {one_line(given)!r}. Use one of {', '.join(actions)}.")
