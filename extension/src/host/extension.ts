// The entry point: wires LUMI to VS Code's views, commands and events.

import * as vscode from "vscode";
import { fenced, messageOf } from "../shared/format";
import type { Page } from "../shared/messages";
import { BOARD, BoardPanel } from "./board";
import { registerInbox } from "./inbox/actions";
import { Lumi } from "./lumi";
import { watchSaves } from "./saves";
import { openSettings } from "./settings";
import { watchShells } from "./shells";
import { Sidebar, VIEW } from "./sidebar";
import { clearCache } from "./storage";
import { watchTyping } from "./typing";

export function activate(context: vscode.ExtensionContext): void {
  const lumi = new Lumi(context);
  const sidebar = new Sidebar(lumi, vscode.Uri.joinPath(context.extensionUri, "dist"));
  const board = new BoardPanel(lumi, context.extensionUri);
  const show = (page: Page) => {
    lumi.show(page);
    return sidebar.reveal();
  };
  const commands: Record<string, () => unknown> = {
    newTask: () => lumi.open().then(() => sidebar.insert("")),
    openBoard: () => board.open(),
    history: () => show("history"),
    project: () => show("project"),
    providers: () => show("providers"),
    openSettings: () => openSettings(context.extension.id),
    clearCache: () => clearCache(lumi),
    restart: () => lumi.restart(),
    addSelection: () => sidebar.insert(selection()),
  };
  context.subscriptions.push(
    lumi,
    lumi.drafts.register(),
    // VS Code restores a tab with unsaved text some time after the others.
    vscode.window.tabGroups.onDidChangeTabs(() => lumi.drafts.closeStale()),
    registerInbox(lumi),
    watchTyping(),
    watchShells(),
    watchSaves(lumi),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`lumi.${name}`, run),
    ),
    vscode.window.registerWebviewViewProvider(VIEW, sidebar, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    vscode.window.registerWebviewPanelSerializer(BOARD, board),
    vscode.workspace.onDidGrantWorkspaceTrust(() => lumi.start()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => lumi.start()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (!event.affectsConfiguration("lumi")) return;
      const applied = event.affectsConfiguration("lumi.path") ? lumi.restart() : lumi.configure();
      applied.catch((error) => vscode.window.showErrorMessage(messageOf(error)));
    }),
  );
  lumi.drafts.closeStale();
}

function selection(): string {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return "";
  const { document, selection } = editor;
  const { start, end } = selection;
  const last = end.character === 0 && end.line > start.line ? end.line : end.line + 1;
  const place = `${vscode.workspace.asRelativePath(document.uri, false)}:${start.line + 1}-${last}`;
  return `${place}\n${fenced(document.getText(selection), document.languageId)}\n`;
}
