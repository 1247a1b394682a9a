// Tells LUMI what the person saves while a task runs, so that undoing the task keeps it.

import * as vscode from "vscode";
import type { Lumi } from "./lumi";

export function watchSaves(lumi: Lumi): vscode.Disposable {
  const tell = async ({ uri }: vscode.TextDocument, isDone: boolean) => {
    const { id, isRunning } = lumi.task;
    if (!id || !isRunning || uri.scheme !== "file") return;
    try {
      await lumi.backend.ask("save", { sessionId: id, path: uri.fsPath, isDone });
    } catch {
      // A save must never fail because LUMI has stopped.
    }
  };
  return vscode.Disposable.from(
    vscode.workspace.onWillSaveTextDocument((event) =>
      event.waitUntil(tell(event.document, false)),
    ),
    vscode.workspace.onDidSaveTextDocument((document) => tell(document, true)),
  );
}
