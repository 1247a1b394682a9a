// A task's work as a whole: seeing it as one diff, putting it on a branch, and undoing one lane.

import * as vscode from "vscode";
import { offerReversal } from "./checkpoints";
import { diffsOf, openDiffs } from "./diffs";
import type { Lumi } from "./lumi";

const LISTED = 12;

export async function reviewJob(lumi: Lumi): Promise<void> {
  const { files, notes } = await lumi.backend.ask("job_changes", { sessionId: taskOf(lumi) });
  const said = files.length > 0 ? notes : ["The task has changed no text file.", ...notes];
  if (said.length > 0) void vscode.window.showInformationMessage(said.join(" "));
  await openDiffs(diffsOf(lumi.drafts, files), "All changes of the task", "whole task");
}

export async function putOnBranch(lumi: Lumi): Promise<void> {
  const sessionId = taskOf(lumi);
  const typed = await vscode.window.showInputBox({
    title: "Put the task's work on a branch",
    prompt: "One commit for each lane. Your files and the checked-out branch stay as they are.",
    value: `lumi/${sessionId}`,
    ignoreFocusOut: true,
  });
  const branch = typed?.trim();
  if (!branch || !(await lumi.leave())) return;
  const request = { sessionId, branch };
  const { commits, notes } = await lumi.backend.ask("commit", { ...request, preview: true });
  if (commits.length === 0) {
    const said = [`There is nothing to commit: ${branch} lacks none of the task's work.`, ...notes];
    return void vscode.window.showInformationMessage(said.join(" "));
  }
  if (!(await confirm(`Make these commits on ${branch}?`, commits, notes, "Commit"))) return;
  await lumi.backend.ask("commit", request);
  void vscode.window.showInformationMessage(`The task's work is on the branch ${branch}.`);
}

export async function undoLane(lumi: Lumi, lane: string): Promise<void> {
  const request = { sessionId: taskOf(lumi), lane };
  const address = { id: request.sessionId, cwd: lumi.folder };
  if (!(await lumi.leave())) return;
  const { files, paths, notes } = await lumi.backend.ask("undo_lane", {
    ...request,
    preview: true,
  });
  const diffs = diffsOf(lumi.drafts, files);
  await openDiffs(diffs, `Undoing lane ${lane}`, `undoing lane ${lane}`);
  // A dialog would keep the person from scrolling through the preview.
  const choices = [
    { label: `Undo lane ${lane}`, description: paths.join(", "), detail: notes.join(" ") },
    { label: "Keep it" },
  ];
  const picked = await vscode.window.showQuickPick(choices, {
    placeHolder: "The diff shows what would change. All other work stays",
    ignoreFocusOut: true,
  });
  await lumi.drafts.discard(diffs.flatMap(({ before, after }) => [before, after]));
  if (picked !== choices[0]) return;
  const { undo } = await lumi.backend.ask("undo_lane", request);
  await lumi.open(address);
  const said = `Lane ${lane} is undone.`;
  if (undo === null) return void vscode.window.showInformationMessage(said);
  const question = `Bring lane ${lane} back, and undo the task's changes to files since?`;
  const reversal = { checkpoint: undo, only: "files" } as const;
  offerReversal(lumi, reversal, { said, button: "Bring It Back", question });
}

function taskOf(lumi: Lumi): string {
  if (!lumi.task.id) throw new Error("No task is open.");
  return lumi.task.id;
}

function confirm(question: string, lines: string[], notes: string[], button: string) {
  const more = lines.length > LISTED ? [`and ${lines.length - LISTED} more`] : [];
  const detail = [...lines.slice(0, LISTED), ...more, ...notes].join("\n");
  return vscode.window.showInformationMessage(question, { modal: true, detail }, button);
}
