// All that waits for the person: a list, and the card of the row under its cursor.

import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import type { Approval } from "../../shared/inbox";
import type { Choice } from "../../shared/protocol";
import { act, useStore } from "../host";
import { ApprovalCard } from "./ApprovalCard";
import { InboxList, Keys, SelectionBar } from "./InboxList";
import * as order from "./order";
import { useSteady } from "./useSteady";

const PAGE = 5;

/** With `lane`, it is that lane's alone. */
export function Inbox({ approvals, lane }: { approvals: Approval[]; lane?: string }) {
  const allWithdrawn = useStore("state")?.withdrawn ?? [];
  const withdrawn = allWithdrawn.filter((each) => lane === undefined || each.lane === lane);
  const rows = order.inOrder([...approvals, ...withdrawn]);
  const [cursor, setCursor] = useState(0);
  const current = order.underCursor(rows, cursor);
  if (current && current.id !== cursor) setCursor(current.id);
  return current ? <Rows rows={rows} current={current} setCursor={setCursor} /> : null;
}

interface RowsProps {
  rows: Approval[];
  current: Approval;
  setCursor(id: number): void;
}

function Rows({ rows, current, setCursor }: RowsProps) {
  const frame = useRef<HTMLElement>(null);
  const [stamps, setStamps] = useState<string[]>([]);
  const [chosen, setChosen] = useState("");
  const selected = order.selectedOf(rows, stamps);
  const hasList = rows.length > 1;
  // The card moves when the list comes or goes.
  const placeOf = (row: Approval) => `${order.stampOf(row)} ${hasList}`;
  const isSteady = useSteady(placeOf(current)) || placeOf(current) === chosen;

  const home = () => frame.current?.querySelector<HTMLElement>("[role=listbox]") ?? frame.current;
  const hasFocus = useRef(false);
  // The button or box that had the focus goes with its card.
  useEffect(() => {
    const isLost = document.hasFocus() && document.activeElement === document.body;
    if (hasFocus.current && isLost) home()?.focus();
  });

  const moveTo = (row: Approval) => {
    setCursor(row.id);
    setChosen(placeOf(row));
  };
  const step = (count: number) => () => moveTo(order.stepped(rows, current, count));
  const answer = (choice: Choice) => () => {
    const isOffered = current.options.some(({ id }) => id === choice);
    if (isOffered && isSteady) void act("answer", order.seenOf(current), choice);
  };
  const open = () => void act("review", current.id);
  const select = () => setStamps(order.toggled(stamps, current));
  const selectAll = (isOn: boolean) =>
    setStamps(isOn ? order.selectable(rows).map(order.stampOf) : []);
  const approveSelected = () => void act("approveMerges", selected.map(order.seenOf));
  const moves: Record<string, (() => void) | undefined> = {
    ArrowDown: step(1),
    j: step(1),
    ArrowUp: step(-1),
    k: step(-1),
    PageDown: step(PAGE),
    PageUp: step(-PAGE),
    End: step(rows.length),
    Home: step(-rows.length),
  };
  const deeds: Record<string, (() => void) | undefined> = {
    o: open,
    Enter: open,
    a: answer("yes"),
    r: answer("no"),
    x: select,
    " ": select,
    "*": () => selectAll(true),
    A: approveSelected,
    c: () => frame.current?.querySelector("textarea")?.focus(),
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.nativeEvent.isComposing) return;
    const isTyping = target instanceof HTMLTextAreaElement;
    // On the board, Esc closes a pane. In the chat it would interrupt every lane.
    if (key === "Escape" && (isTyping || selected.length > 0 || frame.current?.closest(".chat"))) {
      event.preventDefault();
      if (isTyping) home()?.focus();
      else selectAll(false);
    }
    const isOwnKey = ["Enter", " "].includes(key) && target !== home() && target !== frame.current;
    if (isTyping || isOwnKey || !(moves[key] ?? deeds[key])) return;
    event.preventDefault();
    moves[key]?.();
    if (!event.repeat) deeds[key]?.();
  };

  return (
    <section
      ref={frame}
      className="inbox"
      aria-label="Inbox"
      tabIndex={hasList ? -1 : 0}
      onKeyDown={onKeyDown}
      onFocus={() => {
        hasFocus.current = true;
      }}
      onBlur={({ target }) => {
        // A box that is taken away blurs too, while it is still in the page.
        queueMicrotask(() => {
          if (target.isConnected && !frame.current?.matches(":focus-within"))
            hasFocus.current = false;
        });
      }}
    >
      <div className={hasList ? "panes with-list" : "panes"}>
        {hasList && (
          <div className="inbox-side">
            <SelectionBar
              rows={rows}
              selected={selected}
              onSelectAll={selectAll}
              onApprove={approveSelected}
            />
            <InboxList
              rows={rows}
              current={current}
              selected={selected}
              onMove={moveTo}
              onToggle={(row) => setStamps(order.toggled(stamps, row))}
            />
          </div>
        )}
        <ApprovalCard key={current.id} approval={current} isSteady={isSteady} />
      </div>
      <Keys hasList={hasList} />
    </section>
  );
}
