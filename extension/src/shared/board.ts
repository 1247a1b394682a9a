// How the board lays out its lanes, filters them and moves among them. No I/O happens here.

import { dollars, tokens } from "./format";
import type { BoardChanges, Group, Lane } from "./lanes";
import type { Item } from "./transcript";

export const GROUPS: Record<Group, { title: string; icon: string }> = {
  needs_you: { title: "Needs you", icon: "bell-dot" },
  working: { title: "Working", icon: "play-circle" },
  waiting: { title: "Waiting", icon: "clockface" },
  failed: { title: "Failed", icon: "error" },
  interrupted: { title: "Interrupted", icon: "debug-pause" },
  stopped: { title: "Stopped", icon: "stop-circle" },
  undone: { title: "Undone", icon: "discard" },
  landed: { title: "Landed", icon: "git-merge" },
  finished: { title: "Nothing to land", icon: "pass" },
};
export const GROUP_ORDER = Object.keys(GROUPS) as Group[];
const UNDER_WAY: Group[] = ["needs_you", "working", "waiting"];
const ENDED = GROUP_ORDER.filter((group) => !UNDER_WAY.includes(group));

export interface BoardView {
  lanes: Map<string, Lane>;
  conversation: { lane: string; items: Item[] } | null;
}

export interface Section {
  group: Group;
  lanes: Lane[];
}

export type Column = Section[];

/** A lane that has not changed stays the same object, so that its card is not rendered again. */
export function withChanges(view: BoardView, changes: BoardChanges): BoardView {
  let { lanes } = view;
  if (changes.isWhole || changes.lanes.length > 0) {
    lanes = new Map(changes.isWhole ? [] : lanes);
    for (const lane of changes.lanes) lanes.set(lane.id, lane);
  }
  if (!changes.conversation) return { lanes, conversation: null };
  const { lane, length, changed } = changes.conversation;
  const old = view.conversation?.lane === lane ? view.conversation : null;
  if (old && changed.length === 0) return { lanes, conversation: old };
  const items = old?.items.slice(0, length) ?? [];
  for (const [row, item] of changed) items[row] = item;
  return { lanes, conversation: { lane, items } };
}

/** Those that have every word somewhere, in any order. */
export function matching(lanes: Lane[], filter: string): Lane[] {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return lanes;
  return lanes.filter(({ id, task, headline, group, files }) => {
    const text = [id, task, headline, GROUPS[group].title, ...files].join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** One list, or columns side by side. An empty column stays, so that none moves as lanes do. */
export function columnsOf(lanes: Lane[], isSideBySide: boolean): Column[] {
  const sections = (groups: Group[]) =>
    groups
      .map((group) => ({ group, lanes: lanes.filter((lane) => lane.group === group) }))
      .filter((section) => section.lanes.length > 0);
  if (!isSideBySide) return [sections(GROUP_ORDER)];
  const underWay = UNDER_WAY.map((group) => sections([group])[0] ?? { group, lanes: [] });
  const ended = sections(ENDED);
  const last = ended.length > 0 ? ended : [{ group: "landed" as const, lanes: [] }];
  return [...underWay.map((section) => [section]), last];
}

export function lanesIn(column: Column): Lane[] {
  return column.flatMap(({ lanes }) => lanes);
}

/** The lane that a key leads to, if the key is one that moves. */
export function laneAfterKey(columns: Column[], from: string | null, key: string) {
  const filled = columns.map(lanesIn).filter((lanes) => lanes.length > 0);
  const column = filled.findIndex((lanes) => lanes.some(({ id }) => id === from));
  const row = filled[column]?.findIndex(({ id }) => id === from) ?? 0;
  const places: Record<string, [number, number] | undefined> = {
    ArrowUp: [column, row - 1],
    ArrowDown: [column, row + 1],
    ArrowLeft: [column - 1, row],
    ArrowRight: [column + 1, row],
    Home: [column, 0],
    End: [column, Number.POSITIVE_INFINITY],
  };
  const place = places[key];
  if (!place) return undefined;
  if (column < 0) return filled[0]?.[0]?.id;
  return nearest(nearest(filled, place[0]) ?? [], place[1])?.id;
}

function nearest<T>(list: T[], index: number): T | undefined {
  return list[Math.max(0, Math.min(index, list.length - 1))];
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** In money where that is known, and else in tokens. Empty if nothing has been used. */
export function spending(lanes: Lane[]): string {
  const priced = lanes.filter(({ cost }) => cost !== null && cost > 0);
  const unpriced = lanes.filter(({ cost }) => !cost);
  const cost = priced.reduce((sum, lane) => sum + (lane.cost ?? 0), 0);
  const rest = unpriced.reduce((sum, lane) => sum + lane.tokens, 0);
  const parts = [cost > 0 && dollars(cost), rest > 0 && `${tokens(rest)} tokens`];
  return parts.filter(Boolean).join(" + ");
}
