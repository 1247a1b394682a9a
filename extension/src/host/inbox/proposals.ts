// The files of one question: their two sides, their tabs, and what is typed into them.

import * as vscode from "vscode";
import { type Diff, openDiff, openDiffs } from "../diffs";
import { type Drafts, PROPOSED, SHOWN, tabsShowing } from "../drafts";
import { sameLines } from "../text";
import { isTyping } from "../typing";
import type { FileTexts } from "./asked";
import type { Notebook } from "./notebook";
import type { Amendment } from "./notes";

/** Gives what was typed into one proposal, in the next. */
export type Carry = (proposed: string, amended: string, proposedNow: string) => Promise<string>;
type Proposal = FileTexts & Diff;

const TRIES = 5; // at changing a document between two keystrokes

export class Proposals {
  all: Proposal[] = [];
  /** Tabs open, change and close in turn, so that a quick answer leaves none behind. */
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly drafts: Drafts,
    private readonly notebook: Notebook,
    private readonly key: string,
    private readonly lane: string | undefined,
  ) {}

  get uris(): vscode.Uri[] {
    return this.all.flatMap(({ before, after }) => [before, after]);
  }

  get tabs(): vscode.Tab[] {
    return tabsShowing(this.uris);
  }

  find(uri: vscode.Uri | undefined): Proposal | undefined {
    return this.all.find(({ before, after }) => [`${before}`, `${after}`].includes(`${uri}`));
  }

  /** Open tabs change where they are, so that the person can go on reading and typing. */
  renew(files: FileTexts[], carry: Carry): Promise<void> {
    return this.inTurn(async () => {
      if (this.tabs.length > 0 && (await this.renewInPlace(files, carry))) return;
      const wasInSight = this.tabs.some((tab) => tab.isActive);
      const old = this.uris;
      const renewed = [];
      for (const file of files) renewed.push(await this.made(file, carry));
      this.all = renewed;
      for (const proposal of renewed) this.noteTyping(proposal);
      await this.drafts.discard(old);
      if (wasInSight) await this.openAside();
    });
  }

  noteTyping({ path, verb, newText, after }: Proposal): void {
    if (verb === "delete") return;
    const text = this.drafts.text(after);
    const { [path]: _, ...amendments } = this.notebook.get(this.key).amendments;
    if (!sameLines(text, newText)) amendments[path] = { proposed: newText, text };
    this.notebook.change(this.key, { amendments });
  }

  /** Those that have a place in these files. */
  amendments(): [string, Amendment][] {
    const amendable = this.all.filter(({ verb }) => verb !== "delete").map(({ path }) => path);
    const typed = Object.entries(this.notebook.get(this.key).amendments);
    return typed.filter(([path]) => amendable.includes(path));
  }

  dropAmendments(): Promise<void> {
    return this.inTurn(async () => {
      const amended = this.amendments().map(([path]) => path);
      for (const { path, after, newText } of this.all) {
        if (amended.includes(path)) await this.drafts.replace(after, newText);
      }
      this.notebook.change(this.key, { amendments: {} });
    });
  }

  open(path?: string): Promise<void> {
    return this.inTurn(async () => {
      const chosen = this.all.filter((each) => path === undefined || each.path === path);
      const [first] = chosen;
      if (!first) return;
      if (chosen.length === 1) await openDiff(first, this.noteOn(first), { preview: false });
      else await this.openAll();
    });
  }

  /** Opens the first file, and leaves the focus where it is. */
  offer(): Promise<void> {
    return this.inTurn(() => this.openAside());
  }

  close(): Promise<void> {
    return this.inTurn(() => {
      const { uris } = this;
      this.all = [];
      return this.drafts.discard(uris);
    });
  }

  private async openAll(): Promise<void> {
    // VS Code would give the same files a second tab.
    await this.drafts.closeTabs(this.tabs);
    const title = this.lane ? `Review of lane ${this.lane}` : "Proposed changes";
    await openDiffs(this.all, title, "proposed");
  }

  private async openAside(): Promise<void> {
    const [first] = this.all;
    // With the focus elsewhere, what the person is typing cannot land in the proposal.
    const viewColumn = isTyping() ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const options = { preserveFocus: true, preview: false, viewColumn };
    if (first) await openDiff(first, this.noteOn(first), options);
  }

  private noteOn({ verb }: Proposal): string {
    const notes = { edit: "proposed", create: "new file", move: "moved", delete: "to be deleted" };
    return this.lane ? `${notes[verb]}, lane ${this.lane}` : notes[verb];
  }

  private async made(file: FileTexts, carry: Carry): Promise<Proposal> {
    const { path, verb, source, oldText, newText } = file;
    const before = this.drafts.add(SHOWN, source ?? path, oldText);
    if (verb === "delete") return { ...file, before, after: this.drafts.add(SHOWN, path, "") };
    const typed = this.notebook.get(this.key).amendments[path];
    const text = typed ? await carried(typed, newText, carry) : newText;
    return { ...file, before, after: this.drafts.add(PROPOSED, path, text) };
  }

  private async renewInPlace(files: FileTexts[], carry: Carry): Promise<boolean> {
    const outline = (each: FileTexts[]) => `${each.map(({ verb, path }) => [verb, path])}`;
    if (outline(files) !== outline(this.all)) return false;
    for (const [index, file] of files.entries()) {
      const proposal = this.all[index] as Proposal;
      if (!(await this.followed(proposal, file.newText, carry))) return false;
      Object.assign(proposal, file);
      this.drafts.rewrite(proposal.before, file.oldText);
      this.noteTyping(proposal);
    }
    return true;
  }

  private async followed({ after, newText }: Proposal, proposedNow: string, carry: Carry) {
    if (newText === proposedNow) return true;
    for (let tries = 0; tries < TRIES; tries++) {
      const text = this.drafts.text(after);
      const next = await carried({ proposed: newText, text }, proposedNow, carry);
      if (this.drafts.text(after) === text && (await this.drafts.replace(after, next))) return true;
    }
    return false;
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.turn.then(work);
    this.turn = done.catch(console.error);
    return done;
  }
}

async function carried({ proposed, text }: Amendment, proposedNow: string, carry: Carry) {
  if (sameLines(text, proposed)) return proposedNow;
  return sameLines(proposed, proposedNow) ? text : carry(proposed, text, proposedNow);
}
