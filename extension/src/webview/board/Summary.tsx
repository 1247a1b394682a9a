// The swarm at a glance: how many lanes each group has.

import { counted, GROUP_ORDER, GROUPS } from "../../shared/board";
import type { Counts } from "../../shared/lanes";
import { Button, Icon } from "../controls";
import { act } from "../host";

export function Summary({ counts }: { counts: Counts }) {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  if (total === 0) return null;
  return (
    <section className="panel stack summary" aria-label="Lanes">
      <div className="row">
        <strong className="grow">{counted(total, "lane")}</strong>
        <Button className="link row" onClick={() => act("run", "board")}>
          <Icon name="layout" /> Open the board
        </Button>
      </div>
      <Bar counts={counts} />
      <ul className="counts">
        {GROUP_ORDER.filter((group) => counts[group]).map((group) => (
          <li key={group} className="row" data-group={group}>
            <Icon name={GROUPS[group].icon} /> {GROUPS[group].title}{" "}
            <strong>{counts[group]}</strong>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** What has ended comes first, so that the bar fills from the left. */
export function Bar({ counts }: { counts: Counts }) {
  const ended = GROUP_ORDER.slice(GROUP_ORDER.indexOf("failed")).reverse();
  const groups = [...ended, ...GROUP_ORDER.filter((group) => !ended.includes(group))];
  return (
    <div className="bar" aria-hidden>
      {groups
        .filter((group) => counts[group])
        .map((group) => (
          <span key={group} data-group={group} style={{ flexGrow: counts[group] }} />
        ))}
    </div>
  );
}
