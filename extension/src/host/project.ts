// What each request of the Project page does.

import { join } from "node:path";
import * as vscode from "vscode";
import type { Handlers, ProjectActions } from "../shared/messages";
import { folders } from "./folders";
import type { Lumi } from "./lumi";

export function projectActionsOf(lumi: Lumi): Pick<Handlers, keyof ProjectActions> {
  return {
    folders: () => [...new Set([lumi.folder, ...folders()])],
    project: (cwd) => lumi.backend.ask("project", { cwd }),
    switchItem: (cwd, name, on) => lumi.backend.ask("switch", { cwd, name, on }),
    trust: (cwd, digests) => lumi.backend.ask("trust", { cwd, digests }),
    openScript: (cwd, file) =>
      vscode.commands.executeCommand("vscode.open", vscode.Uri.file(join(cwd, file))),
    servers: (cwd) => lumi.backend.ask("mcp_list", { cwd }),
    testServer: (server) => lumi.backend.ask("mcp_test", server),
    addServer: (cwd, name, target) => lumi.backend.ask("mcp_add", { cwd, name, target }),
    setServer: (server, changes) => lumi.backend.ask("mcp_set", { ...server, ...changes }),
    removeServer: async (server) => {
      const file = server.level === "user" ? "your settings" : "the workspace's settings";
      const options = { modal: true, detail: `${server.name} will be deleted from ${file}.` };
      if (await vscode.window.showWarningMessage("Remove this MCP server?", options, "Remove"))
        await lumi.backend.ask("mcp_remove", server);
    },
  };
}
