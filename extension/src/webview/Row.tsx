// One row of the conversation.

import { type KeyboardEvent, memo, useState } from "react";
import type { Item, ToolItem, UserItem } from "../shared/transcript";
import { Button, Fold, Icon, IconButton, submits } from "./controls";
import { act } from "./host";
import { Markdown } from "./Markdown";

const TOOL_ICONS: Record<string, string | undefined> = {
  read: "file",
  search: "search",
  edit: "edit",
  move: "arrow-right",
  delete: "trash",
  execute: "terminal",
  fetch: "globe",
};

// LUMI names a message's images at its end, and will name them again.
const IMAGE_LABELS = /(\n\[Image: .*\])+$/;

export const Row = memo(({ item, canHandOff }: { item: Item; canHandOff: boolean }) => (
  <div className={`item ${item.type}`}>
    {item.type === "user" && <UserMessage item={item} />}
    {item.type === "tool" && <ToolCard item={item} />}
    {item.type === "agent" && (
      <div className={item.kind}>
        <Markdown text={item.text} />
        {canHandOff && (
          <Button className="primary" onClick={() => act("handOff")}>
            Start a new task from this
          </Button>
        )}
      </div>
    )}
    {item.type === "thought" && (
      <Fold className="muted" summary="Reasoning">
        <Markdown text={item.text} />
      </Fold>
    )}
    {item.type === "checkpoint" && (
      <div className="row muted" title={`Checkpoint ${item.id}: ${item.label}`}>
        <Icon name="bookmark" /> <span className="clip">{item.label}</span> <hr />
        <IconButton
          icon="diff"
          label="Compare: what this changed"
          onClick={() => act("compare", { checkpoint: item.id, sinceThen: false })}
        />
        <CheckpointButtons checkpoint={item.id} />
      </div>
    )}
  </div>
));

function CheckpointButtons({ checkpoint }: { checkpoint: number }) {
  return (
    <>
      <IconButton
        icon="git-compare"
        label="Compare with the files now"
        onClick={() => act("compare", { checkpoint, sinceThen: true })}
      />
      <IconButton icon="discard" label="Restore" onClick={() => act("restore", checkpoint)} />
    </>
  );
}

function UserMessage({ item: { text, checkpoint } }: { item: UserItem }) {
  const [edited, setEdited] = useState<string | null>(null);
  if (edited === null || checkpoint === undefined) {
    return (
      <div className="bubble">
        <div className="words">{text}</div>
        {checkpoint !== undefined && (
          <div className="tools">
            <IconButton
              icon="edit"
              label="Edit and resend"
              onClick={() => setEdited(text.replace(IMAGE_LABELS, ""))}
            />
            <CheckpointButtons checkpoint={checkpoint} />
          </div>
        )}
      </div>
    );
  }
  const resend = () => edited.trim() && act("resend", checkpoint, edited.trim());
  const pressed = (event: KeyboardEvent) => {
    if (submits(event)) void resend();
  };
  return (
    <div className="stack">
      <textarea
        aria-label="Edited message"
        rows={3}
        value={edited}
        onChange={(event) => setEdited(event.target.value)}
        onKeyDown={pressed}
      />
      <div className="buttons">
        <Button className="primary" onClick={resend}>
          Resend
        </Button>
        <Button onClick={() => setEdited(null)}>Cancel</Button>
      </div>
    </div>
  );
}

function ToolCard({
  item: { title, kind, status, outcome, text, path, hasTerminal },
}: {
  item: ToolItem;
}) {
  const summary = (
    <>
      <Icon name={TOOL_ICONS[kind] ?? "tools"} />
      <span className="grow clip" title={title}>
        {title}
      </span>
      {status === "in_progress" && <Icon name="loading" />}
      {outcome && <span className="muted outcome">{outcome}</span>}
    </>
  );
  // Whoever might run it again must see that it may have run.
  const isWarning = kind === "execute" && outcome === "cut off";
  return (
    <Fold key={String(isWarning)} summary={summary} startsOpen={isWarning}>
      <Markdown text={text} />
      {path && (
        <Button className="link" onClick={() => act("openFile", path)}>
          Open the file
        </Button>
      )}
      {hasTerminal && (
        <Button className="link" onClick={() => act("showTerminal")}>
          Show the terminal
        </Button>
      )}
    </Fold>
  );
}
