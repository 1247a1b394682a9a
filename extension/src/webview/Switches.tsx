// The choices under the message box.

import type { Mode } from "../shared/protocol";
import { Button, Icon } from "./controls";
import { act } from "./host";

const KINDS = { edit: "Edits", command: "Commands" };

/** A turn keeps its mode, so the switch must not show Plan while edits go on. */
export function ModeSwitch({ mode, isRunning }: { mode: Mode; isRunning: boolean }) {
  return (
    <div className="switch">
      <Button
        aria-pressed={mode === "plan"}
        disabled={isRunning && mode !== "plan"}
        title="Only read, and propose a plan"
        onClick={() => act("setMode", "plan")}
      >
        Plan
      </Button>
      <Button
        aria-pressed={mode === "act"}
        disabled={isRunning && mode !== "act"}
        title="Edit files and run commands"
        onClick={() => act("setMode", "act")}
      >
        Act
      </Button>
    </div>
  );
}

export function AutoApprove({ approved }: { approved: string[] }) {
  const toggle = (kind: string) =>
    act(
      "setApproved",
      approved.includes(kind) ? approved.filter((each) => each !== kind) : [...approved, kind],
    );
  return (
    <div className="auto grow">
      <span className="muted">Auto</span>
      {Object.entries(KINDS).map(([kind, name]) => {
        const label = `Auto-approve ${name.toLowerCase()}`;
        return (
          <Button
            key={kind}
            title={label}
            aria-label={label}
            aria-pressed={approved.includes(kind)}
            onClick={() => toggle(kind)}
          >
            <Icon name={kind === "edit" ? "edit" : "terminal"} />
          </Button>
        );
      })}
    </div>
  );
}
