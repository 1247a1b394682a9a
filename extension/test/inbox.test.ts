import assert from "node:assert/strict";
import { test } from "node:test";
import type { Approval, MergeReview } from "../src/shared/inbox";
import * as order from "../src/webview/inbox/order";
import { buttonsOf, gistOf, headingOf, placeholderOf } from "../src/webview/inbox/words";

const review: MergeReview = {
  task: "",
  summary: "",
  checks: [],
  joins: [],
  warnings: [],
  needsAPerson: false,
};

const merge = (id: number, more: Partial<Approval> = {}): Approval => ({
  id,
  revision: 1,
  title: "Merge lane a: edit f",
  kind: "edit",
  lane: "a",
  text: "",
  options: [
    { id: "yes", name: "Approve" },
    { id: "always", name: "Always allow edits" },
    { id: "no", name: "Reject" },
  ],
  answers: [],
  review,
  files: [],
  feedback: "",
  comments: [],
  renewal: "",
  collisions: [],
  strays: [],
  withdrawal: "",
  ...more,
});
const comments = [{ id: "", place: "f:1", body: "Why?" }];
const idsOf = (rows: Approval[]) => rows.map(({ id }) => id);

test("the cursor stays on a review that is withdrawn", () => {
  const rows = [merge(1), merge(2, { withdrawal: "f changed." })];
  assert.equal(order.underCursor(rows, 2)?.id, 2);
});

test("after an answer, the cursor goes to the next that waits, or else to the last", () => {
  const rows = [merge(1), merge(3, { withdrawal: "f changed." }), merge(4)];
  assert.equal(order.underCursor(rows, 2)?.id, 4);
  assert.equal(order.underCursor(rows, 5)?.id, 4);
});

test("the cursor stops at the ends", () => {
  const first = merge(1);
  const rows = [first, merge(2)];
  assert.equal(order.stepped(rows, first, -1).id, 1);
  assert.equal(order.stepped(rows, first, 5).id, 2);
});

test("only a merge that needs no second look can be selected", () => {
  const rows = [
    merge(1),
    merge(2, { review: { ...review, needsAPerson: true } }),
    merge(3, { collisions: ["f"] }),
    merge(4, { comments }),
    merge(5, { feedback: "No." }),
    merge(6, { withdrawal: "f changed." }),
    merge(7, { kind: "command", review: undefined }),
  ];
  assert.deepEqual(idsOf(order.selectedOf(rows, rows.map(order.stampOf))), [1]);
});

test("a review that is made anew leaves the selection", () => {
  const stamps = order.toggled([], merge(1));
  assert.deepEqual(order.selectedOf([merge(1, { revision: 2 })], stamps), []);
});

test("with comments, the buttons say what becomes of them", () => {
  const names = buttonsOf(merge(1, { comments })).map(({ name }) => name);
  assert.deepEqual(names, ["Approve with comments", "Request changes", "Always allow edits"]);
});

test("a row does not repeat its lane's name", () => {
  assert.equal(gistOf(merge(1)), "edit f");
});

test("a withdrawn review invites no answer", () => {
  const withdrawn = merge(1, { withdrawal: "The lane is no longer running." });
  assert.equal(headingOf(withdrawn), "Review of lane a");
  assert.doesNotMatch(placeholderOf(withdrawn), /Enter/);
});
