// One lane, as the board lists it.

import { memo } from "react";
import { counted, GROUPS, spending } from "../../shared/board";
import { visible } from "../../shared/format";
import type { Lane } from "../../shared/lanes";
import { Icon } from "../controls";

const NAMED_NEEDS = 3;

export const cardId = (lane: string) => `lane-${encodeURIComponent(lane)}`;

interface Props {
  lane: Lane;
  isSelected: boolean;
  onOpen(lane: string): void;
}

export const LaneCard = memo(({ lane, isSelected, onOpen }: Props) => (
  // biome-ignore lint/a11y/useKeyWithClickEvents: the list takes the keys
  // biome-ignore lint/a11y/useFocusableInteractive: the list keeps the focus
  <div
    className="card"
    id={cardId(lane.id)}
    role="option"
    aria-selected={isSelected}
    data-group={lane.group}
    onClick={() => onOpen(lane.id)}
  >
    <strong>{lane.id}</strong>
    <p className="task muted">{lane.task}</p>
    <Headline lane={lane} />
    <Facts lane={lane} />
    <p className="cost muted">{spending([lane])}</p>
  </div>
));

export function Headline({ lane: { group, headline } }: { lane: Lane }) {
  return (
    <p className="headline" data-group={group}>
      <Icon name={GROUPS[group].icon} />
      <span>{visible(headline) || GROUPS[group].title}</span>
    </p>
  );
}

function Facts({ lane }: { lane: Lane }) {
  const { files, fileCount, checks, dependsOn, unread } = lane;
  const failing = checks.filter(({ passed }) => !passed);
  const needs =
    dependsOn.length > NAMED_NEEDS ? counted(dependsOn.length, "lane") : dependsOn.join(", ");
  return (
    <p className="lane-facts muted">
      {fileCount > 0 && (
        <span title={files.join("\n")}>
          <Icon name="file" /> {fileCount === 1 ? files[0] : counted(fileCount, "file")}
        </span>
      )}
      {checks.length > 0 && (
        <span
          className={failing.length > 0 ? "failed" : "completed"}
          title={checks.map(({ text }) => text).join("\n")}
        >
          <Icon name={failing.length > 0 ? "close" : "check"} />{" "}
          {failing.length > 0 ? "check fails" : "checks pass"}
        </span>
      )}
      {needs && (
        <span title={dependsOn.join("\n")}>
          <Icon name="link" /> after {needs}
        </span>
      )}
      {unread.length > 0 && (
        <span>
          <Icon name="mail" /> {unread.length} unread
        </span>
      )}
    </p>
  );
}
