// Files that exist only in memory, for the two sides of a diff editor.

import * as vscode from "vscode";

/** A proposal can be amended; what is only shown cannot. */
export const PROPOSED = "lumi-proposed";
export const SHOWN = "lumi-shown";

export class Drafts implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  private readonly files = new Map<string, { data: Uint8Array; mtime: number }>();
  private count = Date.now(); // so that a tab left by an earlier window matches no new draft

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(PROPOSED, this, { isCaseSensitive: true }),
      vscode.workspace.registerFileSystemProvider(SHOWN, this, {
        isCaseSensitive: true,
        isReadonly: true,
      }),
    );
  }

  add(scheme: string, path: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme, path, query: `${this.count++}` });
    this.writeFile(uri, Buffer.from(text));
    return uri;
  }

  /** With what the person has typed, saved or not. */
  text(uri: vscode.Uri): string {
    return documentOf(uri)?.getText() ?? Buffer.from(this.readFile(uri)).toString();
  }

  async discard(uris: vscode.Uri[]): Promise<void> {
    // A tab with unsaved text would ask before it closes.
    const dirty = uris.map(documentOf).filter((document) => document?.isDirty);
    await Promise.all(dirty.map((document) => document?.save()));
    await closeDiffs((uri) => uris.some((each) => `${each}` === `${uri}`));
    for (const uri of uris) this.delete(uri);
  }

  /** Closes the diffs that a reload has left behind. */
  async closeStale(): Promise<void> {
    await closeDiffs((uri) => [PROPOSED, SHOWN].includes(uri.scheme) && !this.files.has(`${uri}`));
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    const { data, mtime } = this.file(uri);
    return { type: vscode.FileType.File, ctime: 0, mtime, size: data.length };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return this.file(uri).data;
  }

  writeFile(uri: vscode.Uri, data: Uint8Array): void {
    this.files.set(`${uri}`, { data, mtime: Date.now() });
  }

  delete(uri: vscode.Uri): void {
    this.files.delete(`${uri}`);
  }

  watch = () => vscode.Disposable.from();
  readDirectory = () => [];
  createDirectory = refuse;
  rename = refuse;

  private file(uri: vscode.Uri) {
    const file = this.files.get(`${uri}`);
    if (!file) throw vscode.FileSystemError.FileNotFound(uri);
    return file;
  }
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

function documentOf(uri: vscode.Uri) {
  return vscode.workspace.textDocuments.find((document) => `${document.uri}` === `${uri}`);
}

async function closeDiffs(matches: (modified: vscode.Uri) => boolean): Promise<void> {
  const tabs = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputTextDiff && matches(input.modified));
  await vscode.window.tabGroups.close(tabs, true);
}
