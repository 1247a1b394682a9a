// Above the lanes: their totals, the filters, and what can be done with the whole job.

import type { RefObject } from "react";
import { counted, GROUP_ORDER, GROUPS, spending } from "../../shared/board";
import { countsOf, type Group, type Lane } from "../../shared/lanes";
import type { State } from "../../shared/messages";
import { Button, Icon } from "../controls";
import { act } from "../host";
import { Bar } from "./Summary";

interface Props {
  lanes: Lane[];
  state: State;
  filter: string;
  filterBox: RefObject<HTMLInputElement | null>;
  group: Group | null;
  isInboxOpen: boolean;
  onFilter(filter: string): void;
  onFiltered(): void;
  onGroup(group: Group | null): void;
  onInbox(): void;
}

export function Toolbar(props: Props) {
  const { lanes, state, group: chosen } = props;
  const counts = countsOf(lanes);
  const asked = state.approvals.length;
  return (
    <header className="toolbar stack">
      <div className="row">
        <h2>{counted(lanes.length, "lane")}</h2>
        <span className="grow muted">{spending(lanes)}</span>
        {counts.landed && (
          <Button className="row" onClick={() => act("reviewJob")}>
            <Icon name="diff-multiple" /> Review all changes
          </Button>
        )}
        {counts.landed && state.task.status !== "running" && !state.task.standing?.branch && (
          <Button className="row" onClick={() => act("putOnBranch")}>
            <Icon name="git-branch" /> Put on a branch
          </Button>
        )}
        <Button
          className={`row ${asked > 0 ? "primary" : ""}`}
          title="Approvals and questions (I)"
          aria-expanded={props.isInboxOpen}
          onClick={props.onInbox}
        >
          <Icon name="inbox" /> Inbox {asked > 0 && <strong>{asked}</strong>}
        </Button>
      </div>
      <Bar counts={counts} />
      <div className="row">
        <div className="chips grow">
          {GROUP_ORDER.filter((group) => counts[group] || group === chosen).map((group) => (
            <Button
              key={group}
              className="row"
              data-group={group}
              aria-pressed={group === chosen}
              onClick={() => props.onGroup(group === chosen ? null : group)}
            >
              <Icon name={GROUPS[group].icon} /> {GROUPS[group].title}{" "}
              <strong>{counts[group] ?? 0}</strong>
            </Button>
          ))}
        </div>
        <input
          ref={props.filterBox}
          aria-label="Filter the lanes"
          placeholder="Filter by name, task or file ( / )"
          value={props.filter}
          onChange={(event) => props.onFilter(event.target.value)}
          onKeyDown={({ key }) => ["Enter", "ArrowDown"].includes(key) && props.onFiltered()}
        />
      </div>
    </header>
  );
}
