// The root agent's reads and writes, through the editor's documents.

import { realpathSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import * as vscode from "vscode";
import { difference, sameLines, withEol } from "./text";
import { isTyping } from "./typing";

const BOM = "\ufeff";

const unsaved = () =>
  vscode.workspace.textDocuments.filter(({ uri, isDirty }) => isDirty && uri.scheme === "file");

/** LUMI resolves links, and the person may have opened a file through one. */
function resolved(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

const unsavedAt = (path: string) =>
  unsaved().find(({ uri }) => resolved(uri.fsPath) === resolved(path));

const pathsOf = (uris: vscode.Uri[]) => [
  ...new Set(uris.flatMap(({ fsPath }) => [fsPath, resolved(fsPath)])),
];

export const unsavedPaths = () => pathsOf(unsaved().map(({ uri }) => uri));

/** By tab, since a restored tab has no document yet, and a document can outlive its tab. */
export function openPaths(): string[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const inputs = tabs.map(({ input }) => input as { uri?: vscode.Uri; modified?: vscode.Uri });
  const uris = inputs.flatMap((input) => input?.uri ?? input?.modified ?? []);
  return pathsOf(uris.filter(({ scheme }) => scheme === "file"));
}

export async function readText(path: string): Promise<string> {
  const document = unsavedAt(path);
  // Other encodings fail here, and LUMI then reads the file itself.
  return (
    document?.getText() ?? new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path))
  );
}

export async function writeText(path: string, text: string, expected?: string | null) {
  const uri = unsavedAt(path)?.uri ?? vscode.Uri.file(path);
  if (expected === null) {
    const edit = new vscode.WorkspaceEdit();
    edit.createFile(uri, { contents: Buffer.from(text) });
    if (!(await vscode.workspace.applyEdit(edit))) throw new Error(`${path} could not be created.`);
  } else {
    await replace(await vscode.workspace.openTextDocument(uri), text, expected);
  }
  // Only a document that has a tab keeps its undo history, and gets diagnostics.
  const options = isTyping() ? { background: true, preview: false } : {};
  await vscode.commands.executeCommand("vscode.open", uri, { preserveFocus: true, ...options });
}

async function replace(document: vscode.TextDocument, text: string, expected?: string) {
  const path = document.uri.fsPath;
  const onDisk = await readFile(path, "utf8");
  // Nothing is awaited from here to the edit, so no keystroke can fall between check and change.
  const shown = document.getText();
  const bom = onDisk.startsWith(BOM) ? BOM : "";
  const present = document.isDirty ? shown : onDisk.slice(bom.length);
  if (expected !== undefined && !sameLines(present, expected)) {
    throw new Error(`${path} has changed since it was read. Read it again.`);
  }
  const next = withEol(text, document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n");
  if (!document.isDirty && (shown !== present || next !== text)) {
    // The document lags behind the disk, or would change the line endings.
    return writeFile(path, bom + text);
  }
  const change = difference(shown, next);
  const range = new vscode.Range(
    document.positionAt(change.start),
    document.positionAt(change.end),
  );
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, range, change.text);
  if (!(await vscode.workspace.applyEdit(edit))) throw new Error(`${path} could not be edited.`);
  if (!(await document.save()) && document.isDirty) {
    throw new Error(`${path} was edited, but could not be saved.`);
  }
}
