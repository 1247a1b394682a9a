// The board's panel in the editor area: there is at most one, and it shows the open task.

import * as vscode from "vscode";
import type { Call, Handlers, ToWebview } from "../shared/messages";
import { actionsOf } from "./actions";
import type { Lumi } from "./lumi";
import type { Task } from "./task";
import { loadPage, replyTo } from "./webviews";

export const BOARD = "lumi.board";
const BATCH_MS = 40;

export class BoardPanel implements vscode.WebviewPanelSerializer {
  private readonly handlers: Handlers;
  private panel?: vscode.WebviewPanel;
  private isReady = false;
  private batch?: NodeJS.Timeout;
  private sentTask?: Task;
  private sentState = "";

  constructor(
    private readonly lumi: Lumi,
    private readonly extension: vscode.Uri,
  ) {
    const ready = () => {
      this.isReady = true;
      this.sentTask = undefined;
      this.sentState = "";
      this.flush();
    };
    this.handlers = { ...actionsOf(lumi), ready };
    lumi.onDidChange(() => {
      this.batch ??= setTimeout(() => this.flush(), BATCH_MS);
    });
  }

  open(): void {
    if (this.panel) this.panel.reveal();
    else {
      const options = { retainContextWhenHidden: true };
      const column = vscode.ViewColumn.Active;
      this.adopt(vscode.window.createWebviewPanel(BOARD, "LUMI Board", column, options));
    }
  }

  /** VS Code restores a tab only once it is looked at, and another may have opened by then. */
  async deserializeWebviewPanel(panel: vscode.WebviewPanel): Promise<void> {
    this.panel?.dispose();
    this.adopt(panel);
  }

  private adopt(panel: vscode.WebviewPanel): void {
    this.panel = panel;
    panel.iconPath = vscode.Uri.joinPath(this.extension, "media", "board.svg");
    loadPage(panel.webview, vscode.Uri.joinPath(this.extension, "dist"), "board");
    panel.webview.onDidReceiveMessage(async (call: Call) =>
      this.post(await replyTo(call, this.handlers)),
    );
    panel.onDidDispose(() => {
      this.panel = undefined;
      this.isReady = false;
      // If that fails, no task is open, and so no lane is watched.
      (async () => this.handlers.watchLane(null))().catch(() => undefined);
    });
    void this.lumi.start();
  }

  private flush(): void {
    clearTimeout(this.batch);
    this.batch = undefined;
    if (!this.isReady) return;
    const { state, task } = this.lumi;
    const stateAsText = JSON.stringify(state);
    this.post({ type: "board", changes: task.lanes.takeChanges(task !== this.sentTask) });
    if (stateAsText !== this.sentState) this.post({ type: "state", state, length: 0, changed: [] });
    this.sentTask = task;
    this.sentState = stateAsText;
  }

  private post(message: ToWebview): void {
    void this.panel?.webview.postMessage(message);
  }
}
