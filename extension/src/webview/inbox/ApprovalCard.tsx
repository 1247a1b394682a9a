import { useState } from "react";
import type { Approval } from "../../shared/inbox";
import { Button, Icon, submits } from "../controls";
import { act } from "../host";
import { Markdown } from "../Markdown";
import { seenOf } from "./order";
import { Cautions, Comments, Files, ReviewFacts } from "./ReviewParts";
import { buttonsOf, headingOf, iconOf, placeholderOf } from "./words";

interface CardProps {
  approval: Approval;
  /** It has been in its place for long enough to be answered. */
  isSteady: boolean;
}

export function ApprovalCard({ approval, isSteady }: CardProps) {
  const { id, revision, kind, text, review, withdrawal } = approval;
  // While it is typed, the extension's copy lags behind.
  const [typing, setTyping] = useState<string>();
  const feedback = typing ?? approval.feedback;
  const isQuestion = kind === "question";
  const send = () => {
    if (!feedback.trim() || !isSteady || withdrawal) return;
    if (isQuestion) void act("answerInWords", seenOf(approval), feedback);
    else void act("answer", seenOf(approval), "no");
  };
  return (
    <section className="approval stack" aria-label="Approval" aria-live="polite">
      <div className="row">
        <Icon name={iconOf(approval)} />
        <strong className="grow">{headingOf(approval)}</strong>
      </div>
      <div key={`${revision} ${withdrawal}`} className="subject stack">
        <Cautions approval={approval} />
        <Files approval={approval} />
        <Comments approval={approval} />
        {review && <ReviewFacts review={review} />}
        {text && <Markdown text={text} />}
      </div>
      {kind === "private" && (
        <p className="muted">
          It is on this machine or its network. Approving the web does not cover it.
        </p>
      )}
      <textarea
        rows={Math.min(feedback.split("\n").length, 4)}
        aria-label={isQuestion ? "Answer" : "Feedback"}
        placeholder={placeholderOf(approval)}
        value={feedback}
        onChange={(event) => {
          setTyping(event.target.value);
          void act("noteFeedback", id, event.target.value);
        }}
        onBlur={() => setTyping(undefined)}
        onKeyDown={(event) => submits(event) && !event.repeat && send()}
      />
      <fieldset className="buttons" disabled={!isSteady}>
        {withdrawal && (
          <Button onClick={() => act("discardTyped", id)}>Dismiss, and discard what I typed</Button>
        )}
        {!withdrawal && isQuestion && (
          <Answers approval={approval} typed={feedback} onSend={send} />
        )}
        {!withdrawal && !isQuestion && <Choices approval={approval} />}
      </fieldset>
    </section>
  );
}

function Choices({ approval }: { approval: Approval }) {
  const first = approval.comments.length > 0 ? "no" : "yes";
  return buttonsOf(approval).map(({ id, name }) => (
    <Button
      key={id}
      className={id === first ? "primary" : undefined}
      disabled={id !== "no" && approval.collisions.length > 0}
      onClick={() => act("answer", seenOf(approval), id)}
    >
      {name}
    </Button>
  ));
}

interface AnswersProps {
  approval: Approval;
  typed: string;
  onSend(): void;
}

function Answers({ approval, typed, onSend }: AnswersProps) {
  const say = (words: string | null) => act("answerInWords", seenOf(approval), words);
  return (
    <>
      <Button className="primary" disabled={!typed.trim()} onClick={onSend}>
        Send
      </Button>
      {[...new Set(approval.answers)].map((answer) => (
        <Button key={answer} onClick={() => say(`${answer}\n\n${typed}`)}>
          {answer}
        </Button>
      ))}
      <Button title="It is asked again when the other lanes have ended" onClick={() => say(null)}>
        Later
      </Button>
    </>
  );
}
