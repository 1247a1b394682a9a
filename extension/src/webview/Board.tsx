// The swarm: a row for each lane.

import { useState } from "react";
import { dollars, tokens } from "../shared/format";
import type { Lane } from "../shared/protocol";
import { Button, Fold, Icon, submits } from "./controls";
import { act, call, report } from "./host";
import { Markdown } from "./Markdown";

const ICONS: Record<Lane["status"], string> = {
  queued: "circle-large",
  running: "loading",
  waiting: "question",
  completed: "pass",
  failed: "error",
  skipped: "circle-slash",
  interrupted: "debug-pause",
};

export function Board({ lanes, isRunning }: { lanes: Lane[]; isRunning: boolean }) {
  if (lanes.length === 0) return null;
  const done = lanes.filter(({ status }) => status === "completed").length;
  const summary = (
    <>
      <span className="grow">Lanes</span>
      <span className="muted">
        {done}/{lanes.length}
      </span>
    </>
  );
  return (
    <Fold className="panel board" summary={summary} startsOpen>
      {lanes.map((lane) => (
        <LaneRow key={lane.id} lane={lane} isRunning={isRunning} />
      ))}
    </Fold>
  );
}

function LaneRow({ lane, isRunning }: { lane: Lane; isRunning: boolean }) {
  const { id, status, dependsOn, merged } = lane;
  const isActive = isRunning && ["queued", "running", "waiting"].includes(status);
  const canStop = isActive || ["waiting", "interrupted"].includes(status);
  const hasWorkLeft = !isRunning && status !== "completed";
  const after = dependsOn.length > 0 ? `after ${dependsOn.join(", ")}` : "";
  const summary = (
    <>
      <span className={`row ${status}`} title={status}>
        <Icon name={ICONS[status]} />
      </span>
      <strong className="clip name">{id}</strong>
      <span className="grow clip muted">
        {(status === "queued" && after) || lane.step || status}
      </span>
      {lane.tokens > 0 && (
        <span className="muted">
          {lane.cost === null ? tokens(lane.tokens) : dollars(lane.cost)}
        </span>
      )}
    </>
  );
  return (
    <Fold className="lane" summary={summary}>
      <div className="stack">
        <p>{lane.title}</p>
        <p className="muted">
          {[status, after, `${tokens(lane.tokens)} tokens`].filter(Boolean).join(" · ")}
        </p>
        {lane.summary && <Markdown text={lane.summary} />}
        {merged.length > 0 && <p className="muted">Merged {merged.join(", ")}</p>}
        {lane.findings.map((finding) => (
          <p key={finding.id}>
            <span className="badge">{finding.standing}</span> {finding.claim}
          </p>
        ))}
        {isActive && <Steer lane={id} />}
        <div className="buttons">
          <Button onClick={() => act("compare", { lane: id })}>Diff</Button>
          {canStop && <Button onClick={() => act("stopLane", id)}>Stop</Button>}
          {hasWorkLeft && <Button onClick={() => act("send", `/retry ${id}`, [])}>Retry</Button>}
          {hasWorkLeft && <Button onClick={() => act("send", `/apply ${id}`, [])}>Apply</Button>}
        </div>
      </div>
    </Fold>
  );
}

function Steer({ lane }: { lane: string }) {
  const [text, setText] = useState("");
  const send = () => call("steerLane", lane, text).then(() => setText(""), report);
  return (
    <input
      aria-label={`Steer ${lane}`}
      placeholder="Tell this lane something"
      value={text}
      onChange={(event) => setText(event.target.value)}
      onKeyDown={(event) => submits(event) && text.trim() && send()}
    />
  );
}
