// Questions that wait for the person. They are shown one at a time, edits in the diff editor.

import { basename } from "node:path";
import type { RequestPermissionRequest, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import * as vscode from "vscode";
import type { Approval } from "../shared/messages";
import { type Choice, marksOf } from "../shared/protocol";
import { textOf } from "../shared/transcript";
import { type Amendments, keyOf } from "./amendments";
import { type Drafts, PROPOSED, SHOWN } from "./drafts";
import { sameLines } from "./text";
import { isTyping } from "./typing";

interface Proposal {
  key: string;
  path: string;
  text: string;
  before: vscode.Uri;
  after: vscode.Uri;
}

interface Review {
  approval: Approval;
  proposals: Proposal[];
  feedback: string;
  resolve(response: RequestPermissionResponse): void;
}

const WITHDRAWN: RequestPermissionResponse = { outcome: { outcome: "cancelled" } };

export class Reviews {
  private waiting: Review[] = [];
  private count = 0;
  /** Tabs open and close in turn, so that a quick answer leaves none behind. */
  private tabs: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly drafts: Drafts,
    private readonly amendments: Amendments,
    private readonly tell: (text: string, lane?: string) => Promise<void>,
    private readonly changed: () => void,
  ) {}

  get approvals(): Approval[] {
    return this.waiting.map((review) => review.approval);
  }

  ask({ sessionId, toolCall, options }: RequestPermissionRequest, signal: AbortSignal) {
    const content = toolCall.content ?? [];
    const proposals = content
      .filter((part) => part.type === "diff")
      .map(({ path, oldText, newText }) => {
        const key = keyOf(sessionId, path, oldText, newText);
        const before = this.drafts.add(SHOWN, path, oldText ?? "");
        const after = this.drafts.add(PROPOSED, path, this.amendments.get(key) ?? newText);
        return { key, path, text: newText, before, after };
      });
    const approval: Approval = {
      id: ++this.count,
      title: toolCall.title ?? "",
      kind: marksOf(toolCall).kind ?? toolCall.kind ?? "other",
      lane: marksOf(toolCall).lane,
      text: textOf(content),
      paths: proposals.map(({ path }) => vscode.workspace.asRelativePath(path)),
      options: options.map(({ optionId, name }) => ({ id: optionId as Choice, name })),
    };
    return new Promise<RequestPermissionResponse>((resolve) => {
      const review = { approval, proposals, feedback: "", resolve };
      signal.addEventListener("abort", () => this.settle(review, WITHDRAWN));
      if (this.waiting.push(review) === 1) this.open(proposals[0]);
      this.changed();
    });
  }

  show(id: number, path: string): void {
    const review = this.find(id);
    this.open(review?.proposals[review.approval.paths.indexOf(path)]);
  }

  noteChange(document: vscode.TextDocument): void {
    const proposal = this.waiting
      .flatMap(({ proposals }) => proposals)
      .find(({ after }) => `${after}` === `${document.uri}`);
    if (proposal) this.amendments.keep(proposal.key, document.getText());
  }

  noteFeedback(id: number, feedback: string): void {
    const review = this.find(id);
    if (review) review.feedback = feedback.trim();
  }

  async answer(id: number, choice: Choice): Promise<void> {
    const review = this.find(id);
    if (!review) return;
    const { feedback, approval } = review;
    if (feedback && choice !== "no") {
      // An approval carries no words, so they go ahead of it. A lane that merges has no next step.
      await this.tell(feedback, approval.kind === "edit" ? undefined : approval.lane);
      if (!this.find(id)) return;
    }
    const amendments = review.proposals.flatMap(({ path, text, after }) => {
      const now = this.drafts.text(after);
      return sameLines(now, text) ? [] : [[path, now]];
    });
    for (const { key } of review.proposals) this.amendments.forget(key);
    const lumi = choice === "no" ? { feedback } : { amended: Object.fromEntries(amendments) };
    this.settle(review, { outcome: { outcome: "selected", optionId: choice }, _meta: { lumi } });
  }

  /** Answers the review that this proposal belongs to. */
  async answerFor(uri: vscode.Uri | undefined, choice: Choice): Promise<void> {
    const review = this.waiting.find((each) =>
      each.proposals.some(({ after }) => `${after}` === `${uri}`),
    );
    if (review) await this.answer(review.approval.id, choice);
  }

  withdrawAll(): void {
    for (const review of [...this.waiting].reverse()) this.settle(review, WITHDRAWN);
  }

  private find(id: number): Review | undefined {
    return this.waiting.find(({ approval }) => approval.id === id);
  }

  private settle(review: Review, response: RequestPermissionResponse): void {
    if (!this.waiting.includes(review)) return;
    const wasShown = this.waiting[0] === review;
    this.waiting = this.waiting.filter((each) => each !== review);
    review.resolve(response);
    const uris = review.proposals.flatMap(({ before, after }) => [before, after]);
    this.inTurn(() => this.drafts.discard(uris));
    if (wasShown) this.open(this.waiting[0]?.proposals[0]);
    this.changed();
  }

  private open(proposal: Proposal | undefined): void {
    if (!proposal) return;
    const { path, before, after } = proposal;
    const title = `${basename(path)} (proposed)`;
    // With the focus elsewhere, what the person is typing cannot land in the proposal.
    const viewColumn = isTyping() ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const options = { preserveFocus: true, preview: false, viewColumn };
    this.inTurn(() => vscode.commands.executeCommand("vscode.diff", before, after, title, options));
  }

  private inTurn(work: () => PromiseLike<unknown>): void {
    this.tabs = this.tabs.then(work).catch(console.error);
  }
}
