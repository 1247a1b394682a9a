import { useState } from "react";
import type { Approval } from "../shared/messages";
import { Button, Icon, submits } from "./controls";
import { act } from "./host";
import { Markdown } from "./Markdown";

export function ApprovalCard({ approval, more }: { approval: Approval; more: number }) {
  const { id, title, kind, text, paths, options } = approval;
  // The longest button goes last, where it can take a line of its own.
  const ordered = ["yes", "no", "always"].flatMap((choice) =>
    options.filter((option) => option.id === choice),
  );
  const [feedback, setFeedback] = useState("");
  return (
    <section className="approval stack" aria-label="Approval" aria-live="polite">
      <div className="row">
        <strong className="grow">{title}</strong>
        {more > 0 && <span className="muted">{more} more</span>}
      </div>
      {(text || paths.length > 0) && (
        <div className="subject">
          {paths.map((path) => (
            <Button
              key={path}
              className="link row"
              title="Review or amend in the diff editor"
              onClick={() => act("review", id, path)}
            >
              <Icon name="diff" /> <span className="clip">{path}</span>
            </Button>
          ))}
          <Markdown text={text} />
        </div>
      )}
      {kind !== "switch_mode" && (
        <input
          aria-label="Feedback"
          placeholder="Or say what to do instead"
          value={feedback}
          onChange={(event) => setFeedback(event.target.value)}
          onKeyDown={(event) => submits(event) && feedback && act("answer", id, "no", feedback)}
        />
      )}
      <div className="buttons">
        {ordered.map((option) => (
          <Button
            key={option.id}
            className={option.id === "yes" ? "primary" : undefined}
            // The second half of a double click would answer the next question, unread.
            onClick={({ detail }) => detail < 2 && act("answer", id, option.id, feedback)}
          >
            {option.name}
          </Button>
        ))}
      </div>
    </section>
  );
}
