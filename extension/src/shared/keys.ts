// What a key means anywhere in the view. No I/O happens here.

export interface Keystroke {
  key: string;
  ctrlKey: boolean;
  metaKey: boolean;
  shiftKey: boolean;
  isComposing: boolean;
  defaultPrevented: boolean;
}

export const INTERRUPT_KEYS = "Ctrl+Shift+Backspace";

/** A list of suggestions or an input method has the first claim on Esc. */
export function leavesTheBox({ key, isComposing, defaultPrevented }: Keystroke): boolean {
  return key === "Escape" && !isComposing && !defaultPrevented;
}

/** Three keys, since it stops every lane. */
export function interrupts({ key, ctrlKey, metaKey, shiftKey }: Keystroke): boolean {
  return key === "Backspace" && shiftKey && (ctrlKey || metaKey);
}
