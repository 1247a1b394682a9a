// The conversation. Only the rows in view are rendered, and the end is followed until you scroll.

import { type KeyboardEvent, type UIEvent, useRef } from "react";
import { Virtuoso, type VirtuosoHandle } from "react-virtuoso";
import { type Item, openHandOff } from "../shared/transcript";
import { Row } from "./Row";

const NEAR_END = 24; // pixels
const END = { index: "LAST", align: "end" } as const;

export function Messages({ items }: { items: Item[] }) {
  const handOff = openHandOff(items);
  const list = useRef<VirtuosoHandle>(null);
  const follows = useRef(true);
  // The list also scrolls by itself, as rows are measured. That must not end the following.
  const isTouched = useRef(false);
  const touch = () => {
    isTouched.current = true;
  };
  const scrolled = ({ currentTarget: box }: UIEvent) => {
    const isAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END;
    if (isTouched.current) follows.current = isAtEnd;
  };
  const follow = () => {
    if (!follows.current) return;
    isTouched.current = false;
    list.current?.scrollToIndex(END);
  };
  // The browser's own Home and End fall short, since rows change size on the way.
  const pressed = (event: KeyboardEvent) => {
    touch();
    if (event.target !== event.currentTarget || !["Home", "End"].includes(event.key)) return;
    event.preventDefault();
    follows.current = event.key === "End";
    list.current?.scrollToIndex(follows.current ? END : 0);
  };
  const observe = (box: HTMLDivElement) => {
    const observer = new ResizeObserver(follow);
    observer.observe(box);
    return () => observer.disconnect();
  };
  return (
    <div className="messages" ref={useRef(observe).current}>
      <Virtuoso
        ref={list}
        role="log"
        aria-label="Conversation"
        data={items}
        itemContent={(_, item) => <Row item={item} canHandOff={item === handOff} />}
        initialTopMostItemIndex={END}
        increaseViewportBy={400}
        totalListHeightChanged={follow}
        onScroll={scrolled}
        onWheel={touch}
        onPointerDown={touch}
        onKeyDown={pressed}
      />
    </div>
  );
}
