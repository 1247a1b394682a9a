// How the inbox names its rows and buttons. No I/O happens here.

import type { Approval } from "../../shared/inbox";

/** For these, the subject is below the heading in full, and so is not repeated in it. */
const HEADINGS: Record<string, string | undefined> = {
  command: "Run this command?",
  web: "Use the web?",
  private: "Reach a local or private address?",
  mcp: "Use an MCP server?",
};

const ICONS: Record<string, string | undefined> = {
  edit: "diff",
  command: "terminal",
  web: "globe",
  private: "warning",
  mcp: "plug",
  question: "question",
};

export function headingOf({ kind, lane, title, review, files, withdrawal }: Approval): string {
  if (review && withdrawal) return `Review of lane ${lane}`;
  if (review && files.length > 0) return `Merge lane ${lane}?`;
  if (kind === "question") return `Lane ${lane} asks`;
  const heading = HEADINGS[kind];
  if (!heading) return title;
  return lane ? `Lane ${lane}: ${heading}` : heading;
}

export function iconOf({ kind, review, withdrawal }: Approval): string {
  if (withdrawal) return "history";
  return review ? "git-merge" : (ICONS[kind] ?? "checklist");
}

/** What follows the lane's name in a row. */
export function gistOf({ title, lane, withdrawal }: Approval): string {
  if (withdrawal) return "withdrawn";
  return lane ? title.slice(title.indexOf(": ") + 2) : title;
}

export function placeholderOf({ kind, withdrawal }: Approval): string {
  if (withdrawal) return "Kept until it is asked again";
  return kind === "question" ? "Your answer. Enter sends it" : "Feedback. Enter rejects with it";
}

/** The longest goes last, where it can take a line of its own. Each says where comments go. */
export function buttonsOf({ options, comments }: Approval): Approval["options"] {
  const ordered = ["yes", "no", "always"].flatMap((id) => options.filter((each) => each.id === id));
  if (comments.length === 0) return ordered;
  const names = { yes: "Approve with comments", no: "Request changes", always: undefined };
  return ordered.map(({ id, name }) => ({ id, name: names[id] ?? name }));
}

export function whereCommentsGo({ review, lane }: Approval): string {
  if (!review) return "They go to the agent with either answer.";
  return `Request changes sends them to lane ${lane}. If you approve, it lands as it is, and they go to the main agent.`;
}
