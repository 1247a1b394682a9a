// The webview's link to the extension: a copy of its state, and calls to it.

import { useSyncExternalStore } from "react";
import { type BoardView, withChanges } from "../shared/board";
import { messageOf } from "../shared/format";
import type { Actions, Call, State, ToWebview } from "../shared/messages";
import type { Image } from "../shared/protocol";
import type { Item } from "../shared/transcript";

declare function acquireVsCodeApi(): {
  postMessage(call: Call): void;
  getState(): Partial<Typed> | undefined;
  setState(state: Typed): void;
};

type Typed = Pick<Store, "draft" | "planFeedback">;

interface Store {
  state: State | null;
  items: Item[];
  board: BoardView;
  error: string;
  /** The message that is being written. It outlives a visit to another page, and a reload. */
  draft: string;
  planFeedback: string;
  images: Image[];
  /** Counts the requests to focus it. */
  focus: number;
}

const vscode = acquireVsCodeApi();
const listeners = new Set<() => void>();
const calls = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
const { draft = "", planFeedback = "" } = vscode.getState() ?? {};
const board = { lanes: new Map(), conversation: null };
let store: Store = {
  state: null,
  items: [],
  board,
  error: "",
  draft,
  planFeedback,
  images: [],
  focus: 0,
};
let count = 0;

export function update(changes: (store: Store) => Partial<Store>): void {
  const changed = changes(store);
  store = { ...store, ...changed };
  if ("draft" in changed || "planFeedback" in changed)
    vscode.setState({ draft: store.draft, planFeedback: store.planFeedback });
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useStore<Key extends keyof Store>(key: Key): Store[Key] {
  return useSyncExternalStore(subscribe, () => store[key]);
}

export function call<Name extends keyof Actions>(name: Name, ...args: Parameters<Actions[Name]>) {
  return new Promise<ReturnType<Actions[Name]>>((resolve, reject) => {
    calls.set(++count, { resolve, reject });
    vscode.postMessage({ id: count, name, args });
  });
}

export function report(error: unknown): undefined {
  update(() => ({ error: messageOf(error) }));
}

/** A call whose failure is shown in the banner. */
export function act<Name extends keyof Actions>(name: Name, ...args: Parameters<Actions[Name]>) {
  update(() => ({ error: "" }));
  return call(name, ...args).catch(report);
}

window.addEventListener("message", ({ data }: MessageEvent<ToWebview>) => {
  switch (data.type) {
    case "state": {
      const items = store.items.slice(0, data.length);
      for (const [row, item] of data.changed) items[row] = item;
      update(() => ({ state: data.state, items }));
      break;
    }
    case "board":
      update(({ board }) => ({ board: withChanges(board, data.changes) }));
      break;
    case "insert":
      update(({ draft, focus }) => ({
        draft: [draft, data.text].filter(Boolean).join("\n"),
        focus: focus + 1,
      }));
      break;
    case "reply":
      if (data.error === undefined) calls.get(data.id)?.resolve(data.value as never);
      else calls.get(data.id)?.reject(new Error(data.error));
      calls.delete(data.id);
  }
});
