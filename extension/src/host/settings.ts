// The `lumi.*` settings. package.json lists them, and each but `path` goes to LUMI.

import * as vscode from "vscode";
import { contributes } from "../../package.json";
import { tableOf } from "./table";

const section = () => vscode.workspace.getConfiguration("lumi");

/** Only what the person has set, so that a default here never hides LUMI's own settings file. */
export function chosenSettings(): object {
  const declared = Object.entries(contributes.configuration.properties);
  return tableOf(
    declared
      .filter(([name]) => name !== "lumi.path")
      .map(([name, { scope }]) => {
        const key = name.slice("lumi.".length);
        const levels = section().inspect(key);
        const ofWorkspace = scope === "machine" ? undefined : levels?.workspaceValue;
        return [key, ofWorkspace ?? levels?.globalValue];
      }),
  );
}

export async function approveKinds(kinds: string[]): Promise<void> {
  await section().update("approve", kinds, vscode.ConfigurationTarget.Global);
}

/** Where the workspace has set it, a change to the person's own would have no effect. */
export async function setMasterOfDesign(isOn: boolean): Promise<void> {
  const { Global, Workspace } = vscode.ConfigurationTarget;
  const isWorkspaces = section().inspect("masterOfDesign")?.workspaceValue !== undefined;
  await section().update("masterOfDesign", isOn, isWorkspaces ? Workspace : Global);
}
