// The latest command in each of the person's terminals, heard through shell integration.
// The only other way to read a terminal is through the clipboard, which is the person's.

import * as vscode from "vscode";
import { unescaped } from "./text";

const KEPT = 200_000; // characters at the end of a command's output
// VS Code can lose the output of a command that ends at once, so silence proves nothing.
const SILENT = "[VS Code reported no output.]";

/** This came with VS Code 1.93, after the version whose types are used. */
interface ShellIntegration {
  onDidStartTerminalShellExecution?: vscode.Event<{
    terminal: vscode.Terminal;
    execution: { commandLine: { value: string }; read(): AsyncIterable<string> };
  }>;
}

/** The terminal of the newest command is last. */
const latest = new Map<vscode.Terminal, { command: string; output: string }>();

export function latestOutput(): string {
  const { activeTerminal } = vscode.window;
  const run = (activeTerminal && latest.get(activeTerminal)) ?? [...latest.values()].at(-1);
  return run ? `$ ${run.command}\n${unescaped(run.output).trimEnd() || SILENT}` : "";
}

export function watchShells(): vscode.Disposable {
  const starts = (vscode.window as ShellIntegration).onDidStartTerminalShellExecution?.(
    async ({ terminal, execution }) => {
      const run = { command: execution.commandLine.value, output: "" };
      if (!run.command.trim()) return;
      latest.delete(terminal);
      latest.set(terminal, run);
      for await (const text of execution.read()) run.output = (run.output + text).slice(-KEPT);
    },
  );
  const closes = vscode.window.onDidCloseTerminal((terminal) => latest.delete(terminal));
  return vscode.Disposable.from(closes, ...(starts ? [starts] : []));
}
