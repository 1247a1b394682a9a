// What the editor's language servers say about some files.

import { join, sep } from "node:path";
import * as vscode from "vscode";
import type { Diagnostic } from "../shared/protocol";

const QUIET_MS = 300;
const LONGEST_MS = 1500;

export async function diagnose(paths: string[], settle: boolean): Promise<Diagnostic[]> {
  if (settle) await settled(paths);
  const { Error: error, Warning: warning } = vscode.DiagnosticSeverity;
  return paths.flatMap((path) =>
    vscode.languages
      .getDiagnostics(vscode.Uri.file(path))
      .filter(({ severity }) => severity === error || severity === warning)
      .map(({ range, severity, message }) => ({
        path,
        line: range.start.line + 1,
        severity: severity === error ? "error" : "warning",
        message,
      })),
  );
}

/** The files under a folder that have any. */
export function diagnosedIn(folder: string): string[] {
  return vscode.languages
    .getDiagnostics()
    .filter(([uri]) => uri.scheme === "file" && uri.fsPath.startsWith(join(folder, sep)))
    .map(([uri]) => uri.fsPath);
}

/** No server says when it is done, so this waits for news and then a silence. */
function settled(paths: string[]): Promise<void> {
  return new Promise((resolve) => {
    let quiet: NodeJS.Timeout | undefined;
    const limit = setTimeout(done, LONGEST_MS);
    const listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (!uris.some((uri) => paths.includes(uri.fsPath))) return;
      clearTimeout(quiet);
      quiet = setTimeout(done, QUIET_MS);
    });
    function done() {
      clearTimeout(quiet);
      clearTimeout(limit);
      listener.dispose();
      resolve();
    }
  });
}
