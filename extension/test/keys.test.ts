import assert from "node:assert/strict";
import { test } from "node:test";
import { interrupts, type Keystroke, leavesTheBox } from "../src/shared/keys";

const stroke = (key: string, more: Partial<Keystroke> = {}): Keystroke => ({
  key,
  ctrlKey: false,
  metaKey: false,
  shiftKey: false,
  isComposing: false,
  defaultPrevented: false,
  ...more,
});

test("Esc leaves a box, unless something else has used it", () => {
  assert.ok(leavesTheBox(stroke("Escape")));
  assert.ok(!leavesTheBox(stroke("Escape", { defaultPrevented: true })));
  assert.ok(!leavesTheBox(stroke("Escape", { isComposing: true })));
});

test("no single key interrupts, nor the keys that delete a word", () => {
  assert.ok(!interrupts(stroke("Escape")));
  assert.ok(!interrupts(stroke("Backspace", { ctrlKey: true })));
  assert.ok(interrupts(stroke("Backspace", { ctrlKey: true, shiftKey: true })));
});
