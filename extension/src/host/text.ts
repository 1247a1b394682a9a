// Comparing and cleaning texts.

export const withEol = (text: string, eol: string) => text.replace(/\r\n|\r|\n/g, eol);

/** A document has one kind of line ending, whatever its file had. */
export const sameLines = (one: string, other: string) =>
  withEol(one, "\n") === withEol(other, "\n");

/** True between the halves of a surrogate pair or of a CRLF, where an editor cannot cut. */
const splits = (text: string, at: number) =>
  at > 0 && /^(\r\n|[\ud800-\udbff][\udc00-\udfff])$/.test(text.slice(at - 1, at + 1));

/** The one smallest replacement, which leaves cursors and folds elsewhere alone. */
export function difference(old: string, next: string) {
  const most = Math.min(old.length, next.length);
  let start = 0;
  while (start < most && old[start] === next[start]) start++;
  if (splits(old, start) || splits(next, start)) start--;
  let kept = 0;
  while (kept < most - start && old.at(-1 - kept) === next.at(-1 - kept)) kept++;
  if (kept && (splits(old, old.length - kept) || splits(next, next.length - kept))) kept--;
  return { start, end: old.length - kept, text: next.slice(start, next.length - kept) };
}

const [ESC, BELL] = ["\x1b", "\x07"];
const ESCAPES = new RegExp(
  `${ESC}(\\][^${BELL}${ESC}]*${BELL}?|\\[[0-?]*[ -/]*[@-~]|[ -/]*[0-~])`,
  "g",
);

/** A terminal's output without its escapes, and with the last state of a line that was redrawn. */
export const unescaped = (output: string) =>
  output
    .replace(ESCAPES, "")
    .split("\n")
    .map((line) => line.split("\r").filter(Boolean).at(-1) ?? "")
    .join("\n");
