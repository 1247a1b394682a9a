// Files that exist only in memory, for the two sides of a diff editor.

import * as vscode from "vscode";

/** A proposal can be amended; what is only shown cannot. */
export const PROPOSED = "lumi-proposed";
export const SHOWN = "lumi-shown";

export class Drafts implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  private readonly files = new Map<string, { data: Uint8Array; mtime: number }>();
  private count = Date.now(); // so that a tab left by an earlier window matches no new draft
  private closing = Promise.resolve();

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
    for (const document of uris.map(documentOf)) if (document?.isDirty) await document.save();
    const tabs = allTabs().filter((tab) => uris.some((uri) => `${uri}` === `${shownIn(tab)}`));
    await vscode.window.tabGroups.close(tabs, true);
    for (const uri of uris) this.delete(uri);
  }

  /** Closes the tabs that a reload has left behind. */
  closeStale(): void {
    const close = async () => {
      const stale = allTabs()
        .flatMap((tab) => shownIn(tab) ?? [])
        .filter((uri) => [PROPOSED, SHOWN].includes(uri.scheme) && !this.files.has(`${uri}`));
      for (const uri of stale) {
        // Opening it brings back any unsaved text, which can be saved only over an older file.
        this.files.set(`${uri}`, { data: new Uint8Array(), mtime: 0 });
        await vscode.workspace.openTextDocument(uri);
      }
      if (stale.length > 0) await this.discard(stale);
    };
    this.closing = this.closing.then(close).catch(console.error);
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

const allTabs = () => vscode.window.tabGroups.all.flatMap((group) => group.tabs);

function shownIn({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}
