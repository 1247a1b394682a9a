// The parts of an edit's or a merge's card.

import type { ReactNode } from "react";
import type { Approval, MergeReview, Verb } from "../../shared/inbox";
import { Button, Icon, IconButton } from "../controls";
import { act } from "../host";
import { whereCommentsGo } from "./words";

const VERBS: Record<Verb, { icon: string; word: string }> = {
  edit: { icon: "diff-modified", word: "" },
  create: { icon: "diff-added", word: "new" },
  move: { icon: "diff-renamed", word: "moved" },
  delete: { icon: "diff-removed", word: "deleted" },
};

function Line({ icon, tone, children }: { icon: string; tone: string; children: ReactNode }) {
  return (
    <div className={`row fact ${tone}`}>
      <Icon name={icon} />
      <div className="grow">{children}</div>
    </div>
  );
}

/** They come first, so that they show without scrolling. */
export function Cautions({ approval }: { approval: Approval }) {
  const { id, review, withdrawal, renewal, collisions, strays } = approval;
  return (
    <div className="cautions stack">
      {review?.warnings.map((warning) => (
        <Line key={warning} icon="warning" tone="caution">
          {warning}
        </Line>
      ))}
      {withdrawal && (
        <Line icon="info" tone="muted">
          Withdrawn. {withdrawal} {review && "What you type is kept for its next review."}
        </Line>
      )}
      {renewal && !withdrawal && (
        <Line icon="refresh" tone="muted">
          {renewal} This is how it stands now.
        </Line>
      )}
      {collisions.length > 0 && (
        <Line icon="error" tone="failed">
          Your changes collide with the new version of {collisions.join(", ")}. Resolve the conflict
          markers there, or discard your changes.
        </Line>
      )}
      {strays.length > 0 && (
        <Line icon="warning" tone="caution">
          You changed {strays.join(", ")}, which this no longer writes.{" "}
          <Button className="link" onClick={() => act("showTyped", id)}>
            Show what I typed
          </Button>
        </Line>
      )}
    </div>
  );
}

export function Files({ approval }: { approval: Approval }) {
  const { id, files, strays, withdrawal } = approval;
  const isAmended = strays.length > 0 || files.some((file) => file.isAmended);
  if (files.length === 0 && !isAmended) return null;
  return (
    <div className="files">
      {files.length > 1 && (
        <Button className="link row" onClick={() => act("review", id)}>
          <Icon name="diff-multiple" /> Review all {files.length} files
        </Button>
      )}
      {files.map(({ path, verb, label, isAmended }) => (
        <Button
          key={path}
          className="link row file"
          title={`Open ${label} in the diff editor`}
          onClick={() => act("review", id, path)}
        >
          <Icon name={VERBS[verb].icon} /> <span className="clip">{label}</span>
          <span className="muted">{isAmended ? "amended" : VERBS[verb].word}</span>
        </Button>
      ))}
      {isAmended && !withdrawal && (
        <Button className="link row" onClick={() => act("discardTyped", id)}>
          <Icon name="discard" /> Discard my changes
        </Button>
      )}
    </div>
  );
}

export function Comments({ approval }: { approval: Approval }) {
  if (approval.comments.length === 0) return null;
  return (
    <section aria-label="Your comments">
      {approval.comments.map(({ id, place, body }) => (
        <div key={id} className="row fact">
          <Icon name="comment" />
          <div className="grow">
            <span className="muted">{place}</span> {body}
          </div>
          <IconButton
            icon="trash"
            label={`Delete the comment on ${place}`}
            onClick={() => act("deleteComment", approval.id, id)}
          />
        </div>
      ))}
      <p className="muted">{whereCommentsGo(approval)}</p>
    </section>
  );
}

export function ReviewFacts({ review }: { review: MergeReview }) {
  const { task, summary, checks, joins } = review;
  return (
    <dl className="review">
      <dt>Checks</dt>
      <dd>
        {checks.length === 0 && "None has run on this."}
        {checks.map(({ text, passed }) => (
          <Line key={text} icon={passed ? "pass" : "error"} tone={passed ? "completed" : "failed"}>
            {text}
          </Line>
        ))}
      </dd>
      {joins.length > 0 && (
        <>
          <dt>Joins</dt>
          <dd>{joins.join("\n")}</dd>
        </>
      )}
      <dt>Summary</dt>
      <dd>{summary}</dd>
      <dt>Task</dt>
      <dd>{task}</dd>
    </dl>
  );
}
