// Opening diff editors.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { FileChange } from "../shared/protocol";
import { type Drafts, SHOWN } from "./drafts";

export interface Diff {
  path: string;
  before: vscode.Uri;
  after: vscode.Uri;
}

/** Neither side can be typed into. */
export function diffsOf(drafts: Drafts, files: FileChange[]): Diff[] {
  return files.map(({ path, oldText, newText }) => ({
    path,
    before: drafts.add(SHOWN, path, oldText ?? ""),
    after: drafts.add(SHOWN, path, newText ?? ""),
  }));
}

export function openDiff(diff: Diff, note: string, options?: vscode.TextDocumentShowOptions) {
  const title = `${basename(diff.path)} (${note})`;
  return vscode.commands.executeCommand("vscode.diff", diff.before, diff.after, title, options);
}

/** The editor for several diffs came with VS Code 1.86. Before that, the person picks one. */
export async function openDiffs(diffs: Diff[], title: string, note: string): Promise<void> {
  if (diffs.length > 1 && (await vscode.commands.getCommands()).includes("_workbench.changes")) {
    const rows = diffs.map(({ path, before, after }) => [vscode.Uri.file(path), before, after]);
    return vscode.commands.executeCommand("vscode.changes", title, rows);
  }
  const choices = diffs.map((diff) => ({
    ...diff,
    label: vscode.workspace.asRelativePath(diff.path),
  }));
  const diff = diffs.length > 1 ? await vscode.window.showQuickPick(choices, { title }) : diffs[0];
  if (diff) await openDiff(diff, note, { preview: false });
}
