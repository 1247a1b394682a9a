// Looking back and going back: Compare, the three restores, and resending a message.

import * as vscode from "vscode";
import type { Image, Restore, Source } from "../shared/protocol";
import { diffsOf, openDiffs } from "./diffs";
import type { Lumi } from "./lumi";

const LISTED_PATHS = 12;
const RESTORES = [
  { label: "Files and conversation", only: undefined },
  { label: "Files only", only: "files" },
  { label: "Conversation only", only: "task" },
] as const;

export async function compare(lumi: Lumi, source: Source): Promise<void> {
  const { files } = await lumi.backend.ask("changes", { sessionId: lumi.task.id ?? "", ...source });
  if (files.length === 0) return void vscode.window.showInformationMessage("No text file differs.");
  const title = "lane" in source ? `lane ${source.lane}` : `checkpoint ${source.checkpoint}`;
  await openDiffs(diffsOf(lumi.drafts, files), `Changes of ${title}`, title);
}

export async function restore(lumi: Lumi, checkpoint: number): Promise<void> {
  const picked = await vscode.window.showQuickPick(RESTORES, {
    placeHolder: "What should go back to this checkpoint?",
    ignoreFocusOut: true,
  });
  if (!picked || !(await lumi.leave())) return;
  const request = { checkpoint, only: picked.only };
  const question = `Restore ${picked.label.toLowerCase()}?`;
  if (await confirm(lumi, request, question, "Restore")) await carryOut(lumi, request);
}

export async function resend(lumi: Lumi, checkpoint: number, text: string): Promise<void> {
  const choices = [
    { label: "Restore the files too", only: undefined },
    { label: "Keep the files as they are", only: "task" },
  ] as const;
  const picked = await vscode.window.showQuickPick(choices, {
    placeHolder: "The conversation goes back to this message",
    ignoreFocusOut: true,
  });
  if (!picked || !(await lumi.leave())) return;
  const request = { checkpoint, only: picked.only, dropMessage: true };
  if (!(await confirm(lumi, request, "Go back, and send the new message?", "Resend"))) return;
  await lumi.send(text, await carryOut(lumi, request));
}

async function confirm(lumi: Lumi, request: Restore, question: string, button: string) {
  const sessionId = lumi.task.id ?? "";
  const { paths, notes } = await lumi.backend.ask("restore", {
    sessionId,
    ...request,
    preview: true,
  });
  const more = paths.length > LISTED_PATHS ? [`and ${paths.length - LISTED_PATHS} more`] : [];
  const heading = paths.length > 0 ? "These files will change:" : "No file will change.";
  const detail = [heading, ...paths.slice(0, LISTED_PATHS), ...more, ...notes].join("\n");
  return vscode.window.showWarningMessage(question, { modal: true, detail }, button);
}

/** Returns the images of a message that it drops. */
async function carryOut(lumi: Lumi, request: Restore): Promise<Image[]> {
  const { id = "", cwd = "" } = lumi.task;
  const { undo, images = [] } = await lumi.backend.ask("restore", { sessionId: id, ...request });
  await lumi.open({ id, cwd });
  if (undo !== null) {
    const question = "Undo the restore, and what the task has done since?";
    const reversal = { checkpoint: undo, only: request.only };
    offerReversal(lumi, reversal, { said: "Restored.", button: "Undo", question });
  }
  return images;
}

/** The notification may be hours old by the time it is used, so it asks again, with a preview. */
export function offerReversal(
  lumi: Lumi,
  reversal: Restore,
  { said, button, question }: { said: string; button: string; question: string },
): void {
  const { id = "", cwd = "" } = lumi.task;
  const offer = async () => {
    if (!(await vscode.window.showInformationMessage(said, button))) return;
    if (!(await lumi.leave())) return;
    if (lumi.task.id !== id) await lumi.open({ id, cwd });
    if (await confirm(lumi, reversal, question, button)) await carryOut(lumi, reversal);
  };
  offer().catch((error: Error) => vscode.window.showErrorMessage(error.message));
}
