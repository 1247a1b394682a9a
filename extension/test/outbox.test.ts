import assert from "node:assert/strict";
import { test } from "node:test";
import { Outbox } from "../src/shared/outbox";

test("of two equal messages, only the one that LUMI has listed leaves", () => {
  const outbox = new Outbox();
  const first = outbox.add("Go.");
  const second = outbox.add("Go.");
  outbox.noteWaiting([{ id: "1", text: "Go." }]);
  outbox.noteWaiting([{ id: "1", text: "Go." }]);
  assert.equal(outbox.remove(first), false);
  assert.equal(outbox.remove(second), true);
});

test("a message is recognised when it is joined to older ones", () => {
  const outbox = new Outbox();
  outbox.add("New.");
  outbox.noteSaid("Old.\n\nNew.\n[Image: a]");
  assert.deepEqual(outbox.texts, []);
});
