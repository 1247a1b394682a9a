// What the person has typed into proposals that are not answered yet. After an interruption, a
// crash or a reload, the same proposal is made again, and gets that text back.

import { createHash } from "node:crypto";
import type * as vscode from "vscode";

const STORED = "amendments";
const MOST = 20; // since a proposal may never be made again

export const keyOf = (...parts: unknown[]) =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex");

export class Amendments {
  private readonly texts: Map<string, string>;

  constructor(private readonly state: vscode.Memento) {
    this.texts = new Map(state.get<[string, string][]>(STORED));
  }

  get(key: string): string | undefined {
    return this.texts.get(key);
  }

  keep(key: string, text: string): void {
    this.texts.delete(key);
    this.texts.set(key, text);
    this.store();
  }

  forget(key: string): void {
    if (this.texts.delete(key)) this.store();
  }

  private store(): void {
    void this.state.update(STORED, [...this.texts].slice(-MOST));
  }
}
