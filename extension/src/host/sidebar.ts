// The sidebar's webview: the state that it is sent, and the calls that it makes.

import * as vscode from "vscode";
import type { Call, Handlers, ToWebview } from "../shared/messages";
import { actionsOf } from "./actions";
import type { Lumi } from "./lumi";
import { loadPage, replyTo } from "./webviews";

export const VIEW = "lumi.chat";
const BATCH_MS = 40;

export class Sidebar implements vscode.WebviewViewProvider {
  private readonly handlers: Handlers;
  private view?: vscode.WebviewView;
  private isReady = false;
  private batch?: NodeJS.Timeout;
  private inserts: string[] = [];

  constructor(
    private readonly lumi: Lumi,
    private readonly assets: vscode.Uri,
  ) {
    const ready = () => {
      this.isReady = true;
      this.flush(true);
    };
    this.handlers = { ...actionsOf(lumi), ready };
    lumi.onDidChange(() => {
      this.batch ??= setTimeout(() => this.flush(false), BATCH_MS);
    });
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    loadPage(view.webview, this.assets, "sidebar");
    view.webview.onDidReceiveMessage(async (call: Call) =>
      this.post(await replyTo(call, this.handlers)),
    );
    view.onDidDispose(() => {
      this.view = undefined;
      this.isReady = false;
    });
    void this.lumi.start();
  }

  async reveal(): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
  }

  /** Adds text to the message that is being written. */
  async insert(text: string): Promise<void> {
    this.inserts.push(text);
    this.lumi.show("chat");
    await this.reveal();
  }

  private flush(all: boolean): void {
    clearTimeout(this.batch);
    this.batch = undefined;
    if (!this.view || !this.isReady) return;
    const { state, task } = this.lumi;
    const { length } = task.transcript.items;
    // A replay is sent whole, so that the list opens once, at its end.
    const isLoading = state.task.status === "loading";
    const changed = isLoading ? [] : task.transcript.takeChanges(all);
    this.post({ type: "state", state, length: isLoading ? 0 : length, changed });
    for (const text of this.inserts.splice(0)) this.post({ type: "insert", text });
    // A count of zero hides the badge, which `undefined` fails to do.
    const plans = !task.isRunning && state.task.standing?.plan ? 1 : 0;
    const value = task.lanes.countWaiting(state.approvals) + plans;
    this.view.badge = { value, tooltip: value ? "Waiting for you" : "" };
  }

  private post(message: ToWebview): void {
    void this.view?.webview.postMessage(message);
  }
}
