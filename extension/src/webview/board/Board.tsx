// The board: totals and a filter, the lanes, and beside them the open lane or the inbox.

import { useCallback, useEffect, useMemo, useRef, useState } from "react";
import { matching } from "../../shared/board";
import type { Group } from "../../shared/lanes";
import type { State } from "../../shared/messages";
import { Busy, IconButton } from "../controls";
import { act, useStore } from "../host";
import { Inbox } from "../inbox/Inbox";
import { Columns } from "./Columns";
import { OpenLane } from "./OpenLane";
import { Toolbar } from "./Toolbar";

type Pane = "lane" | "inbox" | null;

export function Board({ state }: { state: State }) {
  const { lanes } = useStore("board");
  const [filter, setFilter] = useState("");
  const [group, setGroup] = useState<Group | null>(null);
  const [selected, setSelected] = useState<string | null>(null);
  const [pane, setPane] = useState<Pane>(null);
  const list = useRef<HTMLDivElement>(null);
  const filterBox = useRef<HTMLInputElement>(null);
  const messageBox = useRef<HTMLTextAreaElement>(null);
  const all = useMemo(() => [...lanes.values()], [lanes]);
  const shown = matching(all, filter).filter((lane) => !group || lane.group === group);
  const open = pane === "lane" ? lanes.get(selected ?? "") : undefined;

  const openLane = useCallback((lane: string) => {
    setSelected(lane);
    setPane("lane");
  }, []);
  const show = (next: Pane) => {
    if (pane === "lane") void act("watchLane", null);
    setPane(next);
    if (!next) list.current?.focus();
  };
  const toggleInbox = () => show(pane === "inbox" ? null : "inbox");
  useEffect(() => {
    const pressed = (event: KeyboardEvent) => {
      const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
      if (event.defaultPrevented || event.isComposing || hasModifier) return;
      const isTyping = (event.target as Element).matches("input:not([type=checkbox]), textarea");
      if (event.key === "Escape" && isTyping) list.current?.focus();
      else if (isTyping) return;
      else if (event.key === "Escape") show(null);
      else if (event.key === "/") filterBox.current?.focus();
      else if (event.key === "i") toggleInbox();
      else if (event.key === "c") messageBox.current?.focus();
      else return;
      event.preventDefault();
    };
    window.addEventListener("keydown", pressed);
    return () => window.removeEventListener("keydown", pressed);
  });

  if (all.length === 0) return <NoLanes isLoading={state.task.status === "loading"} />;
  return (
    <main className="board" data-status={state.task.status}>
      <Toolbar
        lanes={all}
        state={state}
        filter={filter}
        filterBox={filterBox}
        group={group}
        isInboxOpen={pane === "inbox"}
        onFilter={setFilter}
        onFiltered={() => list.current?.focus()}
        onGroup={setGroup}
        onInbox={toggleInbox}
      />
      {shown.length === 0 && <p className="nothing muted">No lane matches.</p>}
      <div className="split">
        <Columns
          lanes={shown}
          areMoving={state.task.status === "running" && !group}
          selected={selected}
          list={list}
          onSelect={setSelected}
          onOpen={openLane}
        />
        {open && (
          <OpenLane
            key={open.id}
            lane={open}
            approvals={state.approvals.filter(({ lane }) => lane === open.id)}
            box={messageBox}
            onOpen={openLane}
            onClose={() => show(null)}
          />
        )}
        {pane === "inbox" && (
          <aside className="pane" ref={focusInbox}>
            <header className="row">
              <h2 className="grow">Inbox</h2>
              <IconButton icon="close" label="Close the inbox" onClick={() => show(null)} />
            </header>
            <div className="page">
              {state.approvals.length === 0 && <p className="muted">Nothing is being asked.</p>}
              <Inbox approvals={state.approvals} />
            </div>
          </aside>
        )}
      </div>
    </main>
  );
}

function focusInbox(pane: HTMLElement | null): void {
  pane?.querySelector<HTMLElement>(".inbox [role=listbox], .inbox[tabindex='0']")?.focus();
}

function NoLanes({ isLoading }: { isLoading: boolean }) {
  if (isLoading) return <Busy>Opening the task</Busy>;
  return (
    <main className="page welcome">
      <h2>This task has no lanes</h2>
      <p className="muted">
        Lanes are agents that work side by side, each in its own copy of the workspace. Ask for them
        in the chat, as in “Use one lane for each package”, and they show here.
      </p>
    </main>
  );
}
