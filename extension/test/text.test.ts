import assert from "node:assert/strict";
import { test } from "node:test";
import { tableOf } from "../src/host/table";
import { difference, unescaped } from "../src/host/text";
import { fenced, isWebLink, visible } from "../src/shared/format";

test("a difference is the smallest replacement", () => {
  assert.deepEqual(difference("one two three", "one 2 three"), { start: 4, end: 7, text: "2" });
  assert.deepEqual(difference("aa", "aaa"), { start: 2, end: 2, text: "a" });
});

test("a difference turns any text into any other, and cuts no pair", () => {
  const pieces = ["", "a", "\r\n", "😀", "😁", "🨀"];
  const texts = pieces.flatMap((one) => pieces.map((other) => one + other));
  for (const old of texts) {
    for (const next of texts) {
      const { start, end, text } = difference(old, next);
      const parts = [old.slice(0, start), text, old.slice(end)];
      assert.equal(parts.join(""), next);
      for (const part of parts) assert.doesNotMatch(part, /\p{Cs}|\r$|^\n/u);
    }
  }
});

test("settings become LUMI's table, without those that are not set", () => {
  const table = tableOf([
    ["maxLanes", 3],
    ["storage.maxMb", 9],
    ["storage.autoMaintenance", false],
    ["verify", null],
    ["approve", undefined],
  ]);
  assert.deepEqual(table, { max_lanes: 3, storage: { max_mb: 9, auto_maintenance: false } });
});

test("code cannot close its own fence", () => {
  assert.equal(fenced("```\n", "md"), "````md\n```\n````");
});

test("only http and https are links", () => {
  const urls = ["https://example.com", "command:x", "file:///a", "javascript:1", "//example.com"];
  assert.deepEqual(urls.filter(isWebLink), ["https://example.com"]);
});

test("a terminal's output loses its escapes and its redrawn lines", () => {
  const output = "\x1b]633;C\x07\x1b[1;31mred\x1b(B\x1b[m\r\n10%\r99%\r\n\x1b]0;title\x1b\\end";
  assert.equal(unescaped(output), "red\n99%\nend");
});

test("no character of what is to be trusted is hidden", () => {
  assert.equal(visible("é\n\u202eb"), "é\\u{a}\\u{202e}b");
});
