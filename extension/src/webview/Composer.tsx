// Where a message is written.

import { type ClipboardEvent, type KeyboardEvent, useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { completed, wordAt } from "../shared/completion";
import { INTERRUPT_KEYS } from "../shared/keys";
import type { TaskState } from "../shared/messages";
import type { Image } from "../shared/protocol";
import { IconButton, submits } from "./controls";
import { act, report, update, useStore } from "./host";
import { Suggestions, useSuggestions } from "./Suggestions";
import { DesignSwitch, ModeSwitch } from "./Switches";

const setDraft = (draft: string) => update(() => ({ draft }));

export function Composer({ task, isDesigning }: { task: TaskState; isDesigning: boolean }) {
  const draft = useStore("draft");
  const images = useStore("images");
  const focus = useStore("focus");
  const box = useRef<HTMLTextAreaElement>(null);
  const isRunning = task.status === "running";
  const canSend = task.status !== "loading" && (draft.trim() !== "" || images.length > 0);
  const [caret, setCaret] = useState(0); // 0 while the focus is elsewhere
  const { shown, active, takes, aria } = useSuggestions(wordAt(draft, caret), complete);

  useEffect(() => {
    if (focus > 0) box.current?.focus();
  }, [focus]);

  async function send() {
    if (!canSend) return;
    update(() => ({ draft: "", images: [] }));
    if (await act("send", draft.trim(), images)) return;
    update((now) => ({
      draft: `${draft}\n${now.draft}`.trim(),
      images: [...images, ...now.images],
    }));
  }

  function complete(text: string) {
    const next = completed(draft, caret, text);
    flushSync(() => {
      setDraft(next.draft);
      setCaret(next.caret);
    });
    box.current?.setSelectionRange(next.caret, next.caret);
  }

  const noteCaret = () => setCaret(box.current?.selectionEnd ?? 0);

  function pressed(event: KeyboardEvent) {
    if (!takes(event) && submits(event)) void send();
  }

  return (
    <div className="composer">
      <Suggestions shown={shown} active={active} pick={complete} />
      <Attachments images={images} />
      {/* The hidden copy of the text makes the box grow with it. */}
      <div className="growing" data-text={draft}>
        <textarea
          ref={box}
          aria-label="Message"
          aria-autocomplete="list"
          {...aria}
          placeholder={
            isRunning
              ? "Queue a message"
              : `${task.status === "new" ? "Describe a task" : "Reply"}. / for commands, @ to mention`
          }
          value={draft}
          onChange={(event) => {
            setDraft(event.target.value);
            noteCaret();
          }}
          onSelect={noteCaret}
          onFocus={noteCaret}
          onBlur={() => setCaret(0)}
          onKeyDown={pressed}
          onPaste={paste}
        />
      </div>
      <div className="row">
        <ModeSwitch mode={task.mode} isRunning={isRunning} />
        <DesignSwitch isOn={isDesigning} />
        <span className="grow" />
        {isRunning && (
          <IconButton
            icon="debug-stop"
            label="Interrupt"
            title={`Interrupt (${INTERRUPT_KEYS})`}
            onClick={() => act("interrupt")}
          />
        )}
        <IconButton icon="send" label="Send" disabled={!canSend} onClick={send} />
      </div>
    </div>
  );
}

function Attachments({ images }: { images: Image[] }) {
  if (images.length === 0) return null;
  const remove = (image: Image) =>
    update(() => ({ images: images.filter((each) => each !== image) }));
  return (
    <div className="buttons">
      {[...images.entries()].map(([place, image]) => (
        <span key={place} className="row">
          <img
            alt={`Attachment ${place + 1}`}
            src={`data:${image.mimeType};base64,${image.data}`}
          />
          <IconButton icon="close" label="Remove the image" onClick={() => remove(image)} />
        </span>
      ))}
    </div>
  );
}

function paste({ clipboardData }: ClipboardEvent): void {
  for (const file of clipboardData.files) {
    if (!file.type.startsWith("image/")) continue;
    const reader = new FileReader();
    reader.onerror = () => report(reader.error);
    reader.onload = () => {
      const image = { mimeType: file.type, data: `${reader.result}`.replace(/^.*?,/, "") };
      update(({ images }) => ({ images: [...images, image] }));
    };
    reader.readAsDataURL(file);
  }
}
