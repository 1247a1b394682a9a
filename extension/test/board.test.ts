import assert from "node:assert/strict";
import { test } from "node:test";
import { columnsOf, laneAfterKey, matching, spending, withChanges } from "../src/shared/board";
import { type Group, type Lane, Lanes } from "../src/shared/lanes";

const EMPTY = { lanes: new Map(), conversation: null };

function lane(id: string, group: Group, more: Partial<Lane> = {}): Lane {
  const lists = {
    actions: [],
    dependsOn: [],
    files: [],
    checks: [],
    findings: [],
    unread: [],
    unreadIds: [],
  };
  return {
    id,
    group,
    status: "",
    task: "",
    headline: "",
    tokens: 0,
    cost: null,
    fileCount: 0,
    ...lists,
    ...more,
  };
}

function told(...rows: Lane[]): Lanes {
  const lanes = new Lanes();
  lanes.hear("_lumi/lanes", { lanes: rows, isRootAsking: false });
  return lanes;
}

function say(lanes: Lanes, lane: string, text: string, isReplay: boolean) {
  const content = { type: "text", text };
  const updates = [{ sessionUpdate: "user_message_chunk", messageId: text, content }];
  lanes.hear("_lumi/lane_conversation", { lane, updates, isReplay });
}

test("only a changed lane is sent again, and the others stay the same objects", () => {
  const lanes = told(lane("a", "working"), lane("b", "working"));
  const before = withChanges(EMPTY, lanes.takeChanges(true));
  lanes.hear("_lumi/lanes", { lanes: [lane("a", "landed")], isRootAsking: false });
  const changes = lanes.takeChanges(false);
  const after = withChanges(before, changes);
  assert.deepEqual(changes.lanes, [lane("a", "landed")]);
  assert.deepEqual([...after.lanes.keys()], ["a", "b"]);
  assert.equal(after.lanes.get("b"), before.lanes.get("b"));
  assert.deepEqual(lanes.counts, { landed: 1, working: 1 });
});

test("another task's lanes take the place of all", () => {
  const before = withChanges(EMPTY, told(lane("a", "working")).takeChanges(true));
  assert.equal(withChanges(before, new Lanes().takeChanges(true)).lanes.size, 0);
});

test("a conversation grows until another is replayed", () => {
  const lanes = told();
  say(lanes, "a", "One", true);
  const first = withChanges(EMPTY, lanes.takeChanges(false));
  say(lanes, "a", "Two", false);
  const grown = withChanges(first, lanes.takeChanges(false));
  say(lanes, "b", "Other", true);
  const other = withChanges(grown, lanes.takeChanges(false));
  assert.equal(grown.conversation?.items.length, 2);
  assert.deepEqual(other.conversation, { lane: "b", items: [{ type: "user", text: "Other" }] });
});

test("all that waits counts, and each thing once", () => {
  const lanes = told(lane("a", "needs_you"), lane("b", "needs_you"), lane("c", "waiting"));
  assert.equal(lanes.countWaiting([]), 2);
  assert.equal(lanes.countWaiting([{ lane: "a" }]), 2);
  lanes.hear("_lumi/lanes", { lanes: [], isRootAsking: true });
  assert.equal(lanes.countWaiting([]), 3);
  assert.equal(lanes.countWaiting([{}]), 3);
});

test("the filter finds words in any order, in names, files and groups", () => {
  const parser = lane("parser", "failed", { files: ["src/Lexer.py"] });
  assert.deepEqual(matching([parser, lane("docs", "failed")], " lexer FAILED pars"), [parser]);
});

test("empty columns stay side by side, and a list has no empty group", () => {
  const lanes = [lane("a", "landed"), lane("b", "stopped"), lane("c", "working")];
  const groups = (isSideBySide: boolean) =>
    columnsOf(lanes, isSideBySide).map((column) => column.map(({ group }) => group));
  assert.deepEqual(groups(true), [["needs_you"], ["working"], ["waiting"], ["stopped", "landed"]]);
  assert.deepEqual(groups(false), [["working", "stopped", "landed"]]);
});

test("arrows pass over empty columns, and stop at the edges", () => {
  const lanes = [lane("a", "working"), lane("b", "working"), lane("c", "landed")];
  const columns = columnsOf(lanes, true);
  assert.equal(laneAfterKey(columns, null, "ArrowUp"), "a");
  assert.equal(laneAfterKey(columns, "a", "End"), "b");
  assert.equal(laneAfterKey(columns, "b", "ArrowDown"), "b");
  assert.equal(laneAfterKey(columns, "b", "ArrowRight"), "c");
  assert.equal(laneAfterKey(columns, "a", "ArrowLeft"), "a");
  assert.equal(laneAfterKey(columns, "a", "x"), undefined);
});

test("tokens that have no price are not passed off as free", () => {
  const priced = lane("a", "landed", { tokens: 900, cost: 0.5 });
  assert.equal(spending([priced, lane("b", "landed", { tokens: 2000 })]), "$0.50 + 2K tokens");
  assert.equal(spending([lane("c", "waiting")]), "");
});
