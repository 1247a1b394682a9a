// Files that exist only in memory, for the two sides of a diff editor.

import * as vscode from "vscode";
import { difference, withEol } from "./text";

/** A proposal can be amended; what is only shown cannot. */
export const PROPOSED = "lumi-proposed";
export const SHOWN = "lumi-shown";

export class Drafts implements vscode.FileSystemProvider {
  private readonly changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changes.event;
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

  /** For what cannot be typed into. Its editor follows in a moment. */
  rewrite(uri: vscode.Uri, text: string): void {
    this.writeFile(uri, Buffer.from(text));
    this.changes.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }

  /** For a proposal. False if a keystroke has come between. */
  async replace(uri: vscode.Uri, text: string): Promise<boolean> {
    const document = documentOf(uri);
    if (!document) {
      this.rewrite(uri, text);
      return true;
    }
    const eol = document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n";
    const change = difference(document.getText(), withEol(text, eol));
    const start = document.positionAt(change.start);
    const edit = new vscode.WorkspaceEdit();
    edit.replace(uri, new vscode.Range(start, document.positionAt(change.end)), change.text);
    return vscode.workspace.applyEdit(edit);
  }

  async discard(uris: vscode.Uri[]): Promise<void> {
    await save(uris);
    await this.closeTabs(tabsShowing(uris));
    for (const uri of uris) this.delete(uri);
  }

  async closeTabs(tabs: vscode.Tab[]): Promise<void> {
    await save(tabs.flatMap(urisIn));
    if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
  }

  /** Closes the tabs that a reload has left behind. */
  closeStale(): void {
    const close = async () => {
      const stale = allTabs()
        .flatMap(urisIn)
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

/** A tab with unsaved text would ask before it closes. */
async function save(uris: vscode.Uri[]): Promise<void> {
  for (const document of uris.map(documentOf)) if (document?.isDirty) await document.save();
}

/** Of a diff, the right side. */
export function urisIn({ input }: vscode.Tab): vscode.Uri[] {
  if (input instanceof vscode.TabInputTextDiff) return [input.modified];
  if (input instanceof vscode.TabInputText) return [input.uri];
  // The API of 1.84 has no type for a tab of several diffs.
  const diffs = (input as { textDiffs?: vscode.TabInputTextDiff[] } | undefined)?.textDiffs ?? [];
  return diffs.map(({ modified }) => modified);
}

export function tabsShowing(uris: vscode.Uri[]): vscode.Tab[] {
  const names = new Set(uris.map(String));
  return allTabs().filter((tab) => urisIn(tab).some((uri) => names.has(`${uri}`)));
}
