// LUMI: Clear Cache & Optimize Storage.

import * as vscode from "vscode";
import { megabytes } from "../shared/format";
import { pickFolder } from "./folders";
import type { Lumi } from "./lumi";

const ACTIONS = [
  {
    action: "quick",
    label: "Quick clean-up",
    detail: "Deletes old command output, and tasks past the limits",
  },
  {
    action: "full",
    label: "Full clean-up",
    detail: "Also empties the checkout pool, and packs the data",
  },
  {
    action: "report",
    label: "Breakdown",
    detail: "Shows what the data takes, and deletes nothing",
  },
] as const;

export async function clearCache(lumi: Lumi): Promise<void> {
  const title = "LUMI storage";
  const picked = await vscode.window.showQuickPick(ACTIONS, { title, ignoreFocusOut: true });
  const cwd = picked && (await pickFolder("Which folder's data?"));
  if (!picked || !cwd) return;
  await lumi.start();
  const { parts, total, quota, freed, notes } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title },
    () => lumi.backend.ask("storage", { cwd, action: picked.action }),
  );
  const done = picked.action === "report" ? "" : `Freed ${megabytes(freed)}. `;
  const lines = Object.entries(parts).map(([name, bytes]) => `${name}: ${megabytes(bytes)}`);
  await vscode.window.showInformationMessage(
    `${done}LUMI uses ${megabytes(total)} of ${megabytes(quota)}.`,
    { modal: true, detail: [...lines, ...notes].join("\n") },
  );
}
