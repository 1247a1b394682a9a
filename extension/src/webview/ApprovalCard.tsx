import { useState } from "react";
import type { Approval } from "../shared/messages";
import { Button, Icon, submits } from "./controls";
import { act } from "./host";
import { Markdown } from "./Markdown";

/** For these, the subject is below the heading in full, and so is not repeated in it. */
const REQUESTS: Record<string, { icon: string; heading: string; note?: string } | undefined> = {
  web: { icon: "globe", heading: "Use the web?" },
  private: {
    icon: "warning",
    heading: "Reach a local or private address?",
    note: "It is on this machine or its network. Approving the web does not cover it.",
  },
  mcp: { icon: "plug", heading: "Use an MCP server?" },
};

export function ApprovalCard({ approval, more }: { approval: Approval; more: number }) {
  const { id, title, kind, lane, text, paths, options } = approval;
  const request = REQUESTS[kind];
  // The longest button goes last, where it can take a line of its own.
  const ordered = ["yes", "no", "always"].flatMap((choice) =>
    options.filter((option) => option.id === choice),
  );
  const [feedback, setFeedback] = useState("");
  return (
    <section className="approval stack" aria-label="Approval" aria-live="polite">
      <div className="row">
        {request && <Icon name={request.icon} />}
        <strong className="grow">
          {request ? `${lane ? `Lane ${lane}: ` : ""}${request.heading}` : title}
        </strong>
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
      {request?.note && <p className="muted">{request.note}</p>}
      {kind !== "switch_mode" && (
        <input
          aria-label="Feedback"
          placeholder="Feedback. Enter rejects with it"
          value={feedback}
          onChange={(event) => {
            setFeedback(event.target.value);
            void act("noteFeedback", id, event.target.value);
          }}
          onKeyDown={(event) => submits(event) && feedback && act("answer", id, "no")}
        />
      )}
      <div className="buttons">
        {ordered.map((option) => (
          <Button
            key={option.id}
            className={option.id === "yes" ? "primary" : undefined}
            // The second half of a double click would answer the next question, unread.
            onClick={({ detail }) => detail < 2 && act("answer", id, option.id)}
          >
            {option.name}
          </Button>
        ))}
      </div>
    </section>
  );
}
