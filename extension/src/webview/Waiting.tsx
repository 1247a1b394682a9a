// The messages that the model has yet to get, oldest first.

import type { TaskState } from "../shared/messages";
import { Icon, IconButton } from "./controls";
import { act, update } from "./host";

export function Waiting({ task: { standing, sending } }: { task: TaskState }) {
  const waiting = standing?.waiting ?? [];
  if (waiting.length + sending.length === 0) return null;
  return (
    <ol className="waiting-messages muted" aria-label="Messages that wait">
      {waiting.map(({ id, text, images }) => (
        <li key={id} className="row" title="Queued">
          <Icon name="watch" />
          <span className="grow clip" title={text}>
            {text}
          </span>
          {images > 0 && <Icon name="file-media" />}
          <IconButton
            icon="reply"
            label="Withdraw"
            // The second half of a double click would land on the next message.
            onClick={({ detail }) => detail < 2 && withdraw(id)}
          />
        </li>
      ))}
      {[...sending.entries()].map(([place, text]) => (
        <li key={place} className="row" title="Sending">
          <Icon name="send" /> <span className="clip">{text}</span>
        </li>
      ))}
    </ol>
  );
}

async function withdraw(id: string): Promise<void> {
  const message = await act("withdraw", id);
  if (!message) return;
  update(({ draft, images, focus }) => ({
    draft: `${message.text}\n${draft}`.trim(),
    images: [...message.images, ...images],
    focus: focus + 1,
  }));
}
