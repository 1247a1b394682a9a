import assert from "node:assert/strict";
import { test } from "node:test";
import { Transcript } from "../src/shared/transcript";

const chunk = (who: "user" | "agent", messageId: string, text: string) =>
  ({ sessionUpdate: `${who}_message_chunk`, messageId, content: { type: "text", text } }) as const;

test("chunks join their message, and only changed rows are sent again", () => {
  const transcript = new Transcript();
  transcript.add(chunk("user", "1", "Hello"));
  transcript.add(chunk("agent", "2", "Good "));
  transcript.takeChanges(false);
  transcript.add(chunk("agent", "2", "day"));
  assert.deepEqual(transcript.takeChanges(false), [[1, { type: "agent", text: "Good day" }]]);
  assert.equal(transcript.takeChanges(true).length, 2);
});

test("a checkpoint may come before its message", () => {
  const transcript = new Transcript();
  transcript.mark({ id: 7, kind: "message", label: "", messageId: "1" });
  transcript.add(chunk("user", "1", "Hello"));
  assert.deepEqual(transcript.items, [{ type: "user", text: "Hello", checkpoint: 7 }]);
});

test("a tool call keeps what its update leaves out", () => {
  const transcript = new Transcript();
  transcript.add({ sessionUpdate: "tool_call", toolCallId: "c", title: "ls", kind: "execute" });
  transcript.add({ sessionUpdate: "tool_call_update", toolCallId: "c", status: "failed" });
  const tool = { type: "tool", title: "ls", kind: "execute", status: "failed", outcome: undefined };
  assert.deepEqual(transcript.items, [{ ...tool, text: "", path: undefined, hasTerminal: false }]);
});
