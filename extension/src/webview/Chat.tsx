import { useEffect } from "react";
import type { State, TaskState } from "../shared/messages";
import type { Item } from "../shared/transcript";
import { Summary } from "./board/Summary";
import { Composer } from "./Composer";
import { Busy, Button, Icon } from "./controls";
import { act, useStore } from "./host";
import { Inbox } from "./inbox/Inbox";
import { Messages } from "./Messages";
import { Checklist, Usage } from "./Progress";
import { AutoApprove } from "./Switches";
import { Welcome } from "./Welcome";

const STOPS: Record<string, string | undefined> = {
  interrupted: "The task was interrupted.",
  failed: "The task has failed.",
  waiting: "The task is waiting.",
};

export function Chat({ state }: { state: State }) {
  const { task, approvals, inForce } = state;
  const items = useStore("items");
  const isRunning = task.status === "running";
  useEffect(() => {
    const interrupt = (event: KeyboardEvent) => {
      const isTaken = event.defaultPrevented || event.isComposing;
      if (isRunning && event.key === "Escape" && !isTaken) void act("interrupt");
    };
    window.addEventListener("keydown", interrupt);
    return () => window.removeEventListener("keydown", interrupt);
  }, [isRunning]);

  return (
    <main className="chat" data-status={task.status}>
      <Usage task={task} />
      <Checklist entries={task.checklist} />
      <Summary counts={state.laneCounts} />
      {items.length > 0 ? (
        <Messages key={task.epoch} items={items} />
      ) : (
        <div className="page welcome">
          {task.status === "loading" && <Busy>Opening the task</Busy>}
          {task.status === "new" && <Welcome mode={task.mode} />}
        </div>
      )}
      <footer>
        {[...task.queued.entries()].map(([place, text]) => (
          <p key={place} className="row muted queued" title="Queued">
            <Icon name="watch" /> <span className="clip">{text}</span>
          </p>
        ))}
        <Inbox approvals={approvals} />
        {approvals.length === 0 && <NextStep status={task.status} last={items.at(-1)} />}
        <Composer task={task} isDesigning={inForce.masterOfDesign} />
        <AutoApprove approved={inForce.approve} />
      </footer>
    </main>
  );
}

function NextStep({ status, last }: { status: TaskState["status"]; last?: Item }) {
  if (status === "running") return <Busy>Working. Esc interrupts.</Busy>;
  if (status === "waiting" && last?.type === "agent" && last.kind === "question") {
    return (
      <div className="buttons">
        {last.options?.map((option) => (
          <Button key={option} onClick={() => act("send", option, [])}>
            {option}
          </Button>
        ))}
      </div>
    );
  }
  if (!STOPS[status] || !last) return null;
  return (
    <div className="row">
      <span className="grow muted">{STOPS[status]}</span>
      <Button className="primary" onClick={() => act("send", "/resume", [])}>
        Resume
      </Button>
    </div>
  );
}
