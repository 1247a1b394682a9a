// Whether the person is typing in a file. A tab that opened over it would swallow their keys.

import * as vscode from "vscode";
import { PROPOSED } from "./drafts";

const PAUSE_MS = 5000;
let typedAt = 0;

export const isTyping = () => Date.now() - typedAt < PAUSE_MS;

export function endTyping(): void {
  typedAt = 0;
}

export function watchTyping(): vscode.Disposable {
  return vscode.window.onDidChangeTextEditorSelection(({ kind, textEditor }) => {
    if (kind !== vscode.TextEditorSelectionChangeKind.Keyboard) return;
    typedAt = textEditor.document.uri.scheme === PROPOSED ? 0 : Date.now();
  });
}
