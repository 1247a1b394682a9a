// The inbox's order, cursor and selection. No I/O happens here.

import { type Approval, type Seen, whyAlone } from "../../shared/inbox";

/** Oldest first, so that nothing that arrives pushes a row down. */
export const inOrder = (approvals: Approval[]) =>
  [...approvals].sort((one, other) => one.id - other.id);

/** When the row under the cursor goes, the next that waits takes its place, or else the last. */
export function underCursor(rows: Approval[], cursor: number): Approval | undefined {
  const waiting = rows.filter(({ withdrawal }) => !withdrawal);
  return (
    rows.find(({ id }) => id === cursor) ??
    waiting.find(({ id }) => id > cursor) ??
    waiting.at(-1) ??
    rows[0]
  );
}

export function stepped(rows: Approval[], from: Approval, step: number): Approval {
  const place = Math.min(Math.max(rows.indexOf(from) + step, 0), rows.length - 1);
  return rows[place] ?? from;
}

export const seenOf = ({ id, revision }: Seen): Seen => ({ id, revision });

export const stampOf = ({ id, revision }: Seen) => `${id}.${revision}`;

export const selectable = (rows: Approval[]) => rows.filter((row) => !whyAlone(row));

/** A review that has been made anew is no longer selected. */
export const selectedOf = (rows: Approval[], stamps: string[]) =>
  selectable(rows).filter((row) => stamps.includes(stampOf(row)));

export function toggled(stamps: string[], row: Approval): string[] {
  const stamp = stampOf(row);
  if (stamps.includes(stamp)) return stamps.filter((each) => each !== stamp);
  return whyAlone(row) ? stamps : [...stamps, stamp];
}
