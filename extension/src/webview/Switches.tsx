// The choices under the message box.

import type { Mode } from "../shared/protocol";
import { Button, Icon, Toggle } from "./controls";
import { act } from "./host";

const KINDS = [
  { kind: "edit", name: "edits", icon: "edit" },
  { kind: "command", name: "commands", icon: "terminal" },
  { kind: "web", name: "the web", icon: "globe" },
  { kind: "mcp", name: "MCP calls", icon: "plug" },
];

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

export function DesignSwitch({ isOn }: { isOn: boolean }) {
  return (
    <Toggle label="Master of Design" isOn={isOn} onChange={(on) => act("setMasterOfDesign", on)}>
      Design
    </Toggle>
  );
}

export function AutoApprove({ approved }: { approved: string[] }) {
  const toggle = (kind: string) =>
    act(
      "setApproved",
      approved.includes(kind) ? approved.filter((each) => each !== kind) : [...approved, kind],
    );
  return (
    <div className="auto">
      <span className="muted">Auto-approve</span>
      {KINDS.map(({ kind, name, icon }) => {
        const label = `Auto-approve ${name}`;
        return (
          <Button
            key={kind}
            title={label}
            aria-label={label}
            aria-pressed={approved.includes(kind)}
            onClick={() => toggle(kind)}
          >
            <Icon name={icon} />
          </Button>
        );
      })}
    </div>
  );
}
