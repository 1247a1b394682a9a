import assert from "node:assert/strict";
import { test } from "node:test";
import { completed, wordAt } from "../src/shared/completion";

test("only a word that begins with / or @ is completed", () => {
  const drafts = ["/", "do /café", 'see @"/my no', "me@host", "and/or", "/usr/bin", "@done "];
  const words = drafts.map((draft) => wordAt(draft, draft.length));
  assert.deepEqual(words, ["/", "/café", '@"/my no', "", "", "", ""]);
});

test("a suggestion takes the word's place, and a folder can be typed on", () => {
  assert.deepEqual(completed("see @a now", 6, "@/a.py"), { draft: "see @/a.py now", caret: 11 });
  assert.equal(completed("@s", 2, "@/src/").draft, "@/src/");
  assert.equal(completed("@/src/", 6, "@/src/").draft, "@/src/ ");
});
