// The workspace's root folders. A task belongs to one.

import * as vscode from "vscode";

export function folders(): string[] {
  const roots = vscode.workspace.workspaceFolders ?? [];
  return roots.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
}

export async function pickFolder(placeHolder: string): Promise<string | undefined> {
  if (folders().length < 2) return folders()[0];
  return (await vscode.window.showWorkspaceFolderPick({ placeHolder, ignoreFocusOut: true }))?.uri
    .fsPath;
}
