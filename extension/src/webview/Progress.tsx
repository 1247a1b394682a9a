// What stays in view above the conversation.

import type { PlanEntry } from "@agentclientprotocol/sdk";
import { dollars, tokens } from "../shared/format";
import type { TaskState } from "../shared/messages";
import { Fold, Icon } from "./controls";

const MARKS = { completed: "pass", in_progress: "circle-large-filled", pending: "circle-large" };

export function Usage({ task: { usage, folder } }: { task: TaskState }) {
  if (!usage) return null;
  return (
    <div className="usage row muted">
      <span className="grow clip">{folder}</span>
      <progress aria-label="Context in use" value={usage.used} max={usage.size} />
      <span title="Tokens in the context window">
        {tokens(usage.used)} / {tokens(usage.size)}
      </span>
      <span title={usage.cost === undefined ? "This model's price is not known" : "Cost"}>
        {usage.cost === undefined ? "no price" : dollars(usage.cost)}
      </span>
    </div>
  );
}

export function Checklist({ entries }: { entries: PlanEntry[] }) {
  if (entries.length === 0) return null;
  const open = entries.filter(({ status }) => status !== "completed");
  const summary = (
    <>
      <span className="grow clip">{open[0]?.content ?? "All steps are done"}</span>
      <span className="muted">
        {entries.length - open.length}/{entries.length}
      </span>
    </>
  );
  return (
    <Fold className="panel" summary={summary}>
      {[...entries.entries()].map(([place, { content, status }]) => (
        <p key={place} className={`row ${status}`}>
          <Icon name={MARKS[status]} /> {content}
        </p>
      ))}
    </Fold>
  );
}
