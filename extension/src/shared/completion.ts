// The slash command or mention that is being typed, and what takes its place.

const UNFINISHED = /(?<!\S)(\/[\p{L}\p{N}_.:@-]*|@"[^"\n]*|@\S*)$/u;

/** Empty if what ends at the caret cannot be completed. */
export const wordAt = (draft: string, caret: number) =>
  UNFINISHED.exec(draft.slice(0, caret))?.[0] ?? "";

export function completed(draft: string, caret: number, text: string) {
  const word = wordAt(draft, caret);
  // A folder, or an MCP server's prefix, can be typed on.
  const space = /[/:]$/.test(text) && text !== word ? "" : " ";
  const start = draft.slice(0, caret - word.length) + text + space;
  const rest = draft.slice(caret);
  return { draft: start + (space ? rest.replace(/^ /, "") : rest), caret: start.length };
}
