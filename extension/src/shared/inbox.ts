// What waits for the person, as the view shows it.

import type { Choice } from "./protocol";

export type Verb = "edit" | "create" | "move" | "delete";

export interface MergeReview {
  task: string;
  summary: string;
  checks: { text: string; passed: boolean }[];
  joins: string[];
  warnings: string[];
  needsAPerson: boolean;
}

export interface ProposedFile {
  path: string;
  verb: Verb;
  /** Where a file has moved from. */
  source?: string;
}

/** What is asked. */
export interface Subject {
  title: string;
  /** LUMI's kind of question. */
  kind: string;
  lane?: string;
  text: string;
  options: { id: Choice; name: string }[];
  /** Likely answers to a lane's question. */
  answers: string[];
  review?: MergeReview;
}

export interface Approval extends Subject {
  id: number;
  /** Rises when a review is made anew. An answer holds only for the one that was seen. */
  revision: number;
  files: (ProposedFile & { label: string; isAmended: boolean })[];
  feedback: string;
  comments: { id: string; place: string; body: string }[];
  /** Why it was made anew. */
  renewal: string;
  /** Files whose amendments have conflict markers. */
  collisions: string[];
  /** Files that were amended, and that the proposal no longer has. */
  strays: string[];
  /** Why it cannot be answered now. */
  withdrawal: string;
}

export type Seen = Pick<Approval, "id" | "revision">;

export interface InboxActions {
  /** As it is typed, since the answer may come from the diff editor. */
  noteFeedback(approval: number, feedback: string): void;
  answer(approval: Seen, choice: Choice): void;
  /** With no words, the question waits for the end of the turn. */
  answerInWords(approval: Seen, words: string | null): void;
  approveMerges(approvals: Seen[]): void;
  /** One file, or all of them. */
  review(approval: number, path?: string): void;
  deleteComment(approval: number, comment: string): void;
  showTyped(approval: number): void;
  discardTyped(approval: number): void;
  reviewJob(): void;
  putOnBranch(): void;
  undoLane(lane: string): void;
}

/** Why this can be approved only from its own card. Empty if it may be one of several. */
export function whyAlone(approval: Approval): string {
  if (!approval.review || approval.withdrawal) return "Only merges that wait can be selected";
  if (approval.review.needsAPerson) return "Read its warning, and approve it by itself";
  if (approval.collisions.length > 0) return "Your changes have conflict markers";
  if (approval.comments.length > 0 || approval.feedback.trim()) return "It has your feedback";
  return "";
}
