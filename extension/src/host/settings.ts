// The `lumi.*` settings. package.json lists them, and each but `path` goes to LUMI.

import * as vscode from "vscode";
import { contributes } from "../../package.json";
import type { InForce } from "../shared/protocol";
import { tableOf } from "./table";

const section = () => vscode.workspace.getConfiguration("lumi");

/** Only what the person has set, so that a default here never hides LUMI's own settings file. */
export function chosenSettings() {
  const keys = Object.keys(contributes.configuration.properties)
    .map((name) => name.slice("lumi.".length))
    .filter((key) => key !== "path");
  const table = (of: string[], level: "globalValue" | "workspaceValue") =>
    tableOf(of.map((key) => [key, section().inspect(key)?.[level]]));
  return {
    userSettings: table(keys, "globalValue"),
    settings: table(keys.filter(isForWorkspaces), "workspaceValue"),
  };
}

function isForWorkspaces(key: string): boolean {
  const declared: Record<string, { scope: string }> = contributes.configuration.properties;
  return declared[`lumi.${key}`]?.scope !== "machine";
}

/** In a remote window, the User tab hides every setting of the machine, which is most of them. */
export function openSettings(extension: string) {
  const command = vscode.env.remoteName ? "openRemoteSettings" : "openGlobalSettings";
  return vscode.commands.executeCommand(`workbench.action.${command}`, {
    query: `@ext:${extension}`,
  });
}

export async function approveKinds(kinds: string[]): Promise<void> {
  await section().update("approve", kinds, vscode.ConfigurationTarget.Global);
}

/** Where the workspace has set it, a change to the person's own would have no effect. */
export async function setMasterOfDesign(isOn: boolean, inForce: InForce): Promise<void> {
  const { Global, Workspace } = vscode.ConfigurationTarget;
  const isWorkspaces =
    inForce.ofWorkspace.includes("master_of_design") ||
    section().inspect("masterOfDesign")?.workspaceValue !== undefined;
  await section().update("masterOfDesign", isOn, isWorkspaces ? Workspace : Global);
}
