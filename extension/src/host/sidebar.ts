// The webview: its page, the state that it is sent, and the calls that it makes.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { messageOf } from "../shared/format";
import type { Call, Handlers, ToWebview } from "../shared/messages";
import { actionsOf } from "./actions";
import type { Lumi } from "./lumi";
import { endTyping } from "./typing";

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
    view.webview.options = { enableScripts: true, localResourceRoots: [this.assets] };
    view.webview.html = this.page(view.webview);
    view.webview.onDidReceiveMessage((call: Call) => this.answer(call));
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
    const value = state.approvals.length;
    this.view.badge = { value, tooltip: value ? "Waiting for you" : "" };
  }

  private async answer({ id, name, args }: Call): Promise<void> {
    endTyping(); // the person is in the view
    try {
      const handler = this.handlers[name] as (...args: unknown[]) => unknown;
      this.post({ type: "reply", id, value: await handler(...args) });
    } catch (error) {
      this.post({ type: "reply", id, error: messageOf(error) });
    }
  }

  private post(message: ToWebview): void {
    void this.view?.webview.postMessage(message);
  }

  private page(webview: vscode.Webview): string {
    const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.assets, name));
    const nonce = randomUUID();
    const policy = [
      "default-src 'none'",
      `script-src 'nonce-${nonce}'`,
      `style-src ${webview.cspSource}`,
      `font-src ${webview.cspSource}`,
      "img-src data:",
      "base-uri 'none'",
      "form-action 'none'",
    ];
    return `<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
          <link rel="stylesheet" href="${asset("style.css")}">
        </head>
        <body>
          <div id="root"></div>
          <script nonce="${nonce}" src="${asset("webview.js")}"></script>
        </body>
      </html>`;
  }
}
