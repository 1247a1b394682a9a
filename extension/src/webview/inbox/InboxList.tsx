import { useEffect, useId } from "react";
import { type Approval, whyAlone } from "../../shared/inbox";
import { Button, Icon } from "../controls";
import { selectable } from "./order";
import { gistOf, iconOf } from "./words";

const CARD_KEYS = [
  ["o", "open"],
  ["a", "approve"],
  ["r", "reject"],
  ["c", "reply"],
];
const ALL_KEYS = [
  ["↑↓", "move"],
  ...CARD_KEYS,
  ["x", "select"],
  ["*", "all"],
  ["⇧A", "approve selected"],
];

interface ListProps {
  rows: Approval[];
  current: Approval;
  selected: Approval[];
  onMove(row: Approval): void;
  onToggle(row: Approval): void;
}

export function InboxList({ rows, current, selected, onMove, onToggle }: ListProps) {
  const prefix = useId();
  const currentId = `${prefix}${current.id}`;
  useEffect(() => {
    document.getElementById(currentId)?.scrollIntoView({ block: "nearest" });
  }, [currentId]);
  return (
    <div
      className="inbox-list"
      role="listbox"
      aria-label="Waiting for you"
      aria-multiselectable
      aria-activedescendant={currentId}
      tabIndex={0}
    >
      {rows.map((row) => (
        // biome-ignore lint/a11y: the list has the focus, and takes the keys
        <div
          key={row.id}
          id={`${prefix}${row.id}`}
          className={row.withdrawal ? "row muted" : "row"}
          role="option"
          aria-current={row === current}
          aria-selected={selected.includes(row)}
          title={row.title}
          onClick={() => onMove(row)}
        >
          <input
            type="checkbox"
            tabIndex={-1}
            className={row.review ? undefined : "unseen"}
            aria-label={`Select lane ${row.lane}`}
            title={whyAlone(row)}
            disabled={whyAlone(row) !== ""}
            checked={selected.includes(row)}
            onChange={() => onToggle(row)}
          />
          <Icon name={iconOf(row)} />
          {row.lane && <span className="clip lane-name">{row.lane}</span>}
          <span className={row.lane ? "clip gist muted" : "clip gist"}>{gistOf(row)}</span>
          <Flags row={row} />
        </div>
      ))}
    </div>
  );
}

function Flags({ row }: { row: Approval }) {
  const { review, collisions, comments, feedback, files } = row;
  const isTypedInto = feedback || comments.length > 0 || files.some((file) => file.isAmended);
  const hasFailure = review?.checks.some(({ passed }) => !passed);
  const hasWarning = collisions.length > 0 || hasFailure || (review?.warnings.length ?? 0) > 0;
  return (
    <>
      {isTypedInto && (
        <span className="row" role="img" aria-label="You have typed into it">
          <Icon name="comment" />
        </span>
      )}
      {hasWarning && (
        <span className="row caution" role="img" aria-label="It has a warning">
          <Icon name="warning" />
        </span>
      )}
    </>
  );
}

interface BarProps {
  rows: Approval[];
  selected: Approval[];
  onSelectAll(isOn: boolean): void;
  onApprove(): void;
}

export function SelectionBar({ rows, selected, onSelectAll, onApprove }: BarProps) {
  const waiting = rows.filter(({ withdrawal }) => !withdrawal).length;
  const most = selectable(rows).length;
  return (
    <div className="row inbox-bar">
      <input
        type="checkbox"
        aria-label="Select all merges"
        title="Select all merges"
        disabled={most === 0}
        checked={most > 0 && selected.length === most}
        onChange={(event) => onSelectAll(event.target.checked)}
      />
      <strong className="grow" role="status">
        {waiting} waiting
      </strong>
      {selected.length > 0 && (
        <Button className="primary" onClick={onApprove}>
          Approve {selected.length} selected
        </Button>
      )}
    </div>
  );
}

export function Keys({ hasList }: { hasList: boolean }) {
  const keys = hasList ? ALL_KEYS : CARD_KEYS;
  return (
    <p className="keys muted">
      {keys.map(([key, meaning]) => (
        <span key={key}>
          <kbd>{key}</kbd> {meaning}
        </span>
      ))}
    </p>
  );
}
