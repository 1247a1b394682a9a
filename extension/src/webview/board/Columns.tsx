// The lanes by group. Only the cards in view are rendered, so the list itself keeps the focus.

import { type KeyboardEvent, type RefObject, useEffect, useRef, useState } from "react";
import { GroupedVirtuoso, type GroupedVirtuosoHandle } from "react-virtuoso";
import { type Column, columnsOf, GROUPS, laneAfterKey, lanesIn } from "../../shared/board";
import type { Lane } from "../../shared/lanes";
import { Icon } from "../controls";
import { cardId, LaneCard } from "./LaneCard";

const WIDE = 760; // pixels, from which the groups stand side by side

interface Props {
  lanes: Lane[];
  /** Whether lanes move from group to group, which columns show better than a list. */
  areMoving: boolean;
  selected: string | null;
  list: RefObject<HTMLDivElement | null>;
  onSelect(lane: string): void;
  onOpen(lane: string): void;
}

export function Columns({ lanes, areMoving, selected, list, onSelect, onOpen }: Props) {
  const [isWide, setWide] = useState(window.innerWidth >= WIDE);
  useEffect(() => {
    const box = list.current as HTMLElement;
    const observer = new ResizeObserver(() => {
      if (box.clientWidth > 0) setWide(box.clientWidth >= WIDE);
    });
    observer.observe(box);
    return () => observer.disconnect();
  }, [list]);
  const columns = columnsOf(lanes, isWide && areMoving);
  const pressed = (event: KeyboardEvent) => {
    const next = laneAfterKey(columns, selected, event.key);
    if (next) onSelect(next);
    else if (event.key === "Enter" && selected) onOpen(selected);
    else return;
    event.preventDefault();
  };
  return (
    <div
      ref={list}
      className={isWide && !areMoving ? "columns table" : "columns"}
      role="listbox"
      aria-label="Lanes"
      aria-activedescendant={selected ? cardId(selected) : undefined}
      tabIndex={0}
      onKeyDown={pressed}
    >
      {[...columns.entries()].map(([place, column]) => (
        <Cards
          key={`${columns.length} ${place}`}
          column={column}
          selected={selected}
          onOpen={onOpen}
        />
      ))}
    </div>
  );
}

function Cards({
  column,
  selected,
  onOpen,
}: { column: Column } & Pick<Props, "selected" | "onOpen">) {
  const scroller = useRef<GroupedVirtuosoHandle>(null);
  const lanes = lanesIn(column);
  const index = lanes.findIndex(({ id }) => id === selected);
  const firstIndex = useRef(index);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a lane that moves must not scroll
  useEffect(() => {
    if (index >= 0) scroller.current?.scrollIntoView({ index });
  }, [selected]);
  if (lanes.length === 0) {
    return <div className="column">{column[0] && <Heading section={column[0]} />}</div>;
  }
  return (
    <GroupedVirtuoso
      ref={scroller}
      className="column"
      tabIndex={-1}
      groupCounts={column.map((section) => section.lanes.length)}
      groupContent={(place) => column[place] && <Heading section={column[place]} />}
      itemContent={(row) => {
        const lane = lanes[row];
        if (!lane) return null;
        return (
          <div className="slot">
            <LaneCard key={lane.id} lane={lane} isSelected={lane.id === selected} onOpen={onOpen} />
          </div>
        );
      }}
      initialTopMostItemIndex={
        firstIndex.current > 0 ? { index: firstIndex.current, align: "center" } : 0
      }
      defaultItemHeight={100}
    />
  );
}

function Heading({ section: { group, lanes } }: { section: Column[number] }) {
  return (
    <h3 className="row" data-group={group}>
      <Icon name={GROUPS[group].icon} /> {GROUPS[group].title}
      <span className="muted">{lanes.length}</span>
    </h3>
  );
}
