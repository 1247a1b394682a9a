// What the sidebar and the board share: their page, and the answering of their calls.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { messageOf } from "../shared/format";
import type { Call, Handlers, ToWebview } from "../shared/messages";
import { endTyping } from "./typing";

export function loadPage(webview: vscode.Webview, assets: vscode.Uri, view: "sidebar" | "board") {
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, name));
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
  webview.options = { enableScripts: true, localResourceRoots: [assets] };
  webview.html = `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
        <link rel="stylesheet" href="${asset("style.css")}">
      </head>
      <body>
        <div id="root" data-view="${view}"></div>
        <script nonce="${nonce}" src="${asset("webview.js")}"></script>
      </body>
    </html>`;
}

export async function replyTo({ id, name, args }: Call, handlers: Handlers): Promise<ToWebview> {
  endTyping(); // the person is in the view
  try {
    const handler = handlers[name] as (...args: unknown[]) => unknown;
    return { type: "reply", id, value: await handler(...args) };
  } catch (error) {
    return { type: "reply", id, error: messageOf(error) };
  }
}
