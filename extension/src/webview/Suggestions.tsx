// The list that completes a command or a mention. The focus stays in the message box.

import { type KeyboardEvent, useEffect, useState } from "react";
import type { Suggestion } from "../shared/protocol";
import { call } from "./host";

const LIST = "suggestions";
const STEPS: Record<string, number | undefined> = { ArrowDown: 1, ArrowUp: -1 };

export function useSuggestions(word: string, pick: (text: string) => void) {
  const [answer, setAnswer] = useState({ word: "", found: [] as Suggestion[] });
  const [chosen, setChosen] = useState("");
  const [isClosed, setClosed] = useState(false);
  useEffect(() => {
    setChosen("");
    setClosed(false);
    if (!word) return setAnswer({ word, found: [] });
    let isCurrent = true;
    // Typing must not raise an error. Sending the message tells of what is wrong.
    void call("suggest", word)
      .catch(() => [])
      .then((found) => isCurrent && setAnswer({ word, found }));
    return () => {
      isCurrent = false;
    };
  }, [word]);

  // Until the answer comes, what still fits stays, so that the list does not blink.
  const fits = ({ text }: Suggestion) =>
    word.startsWith(answer.word) && text.includes(word.slice(1));
  const shown = isClosed ? [] : answer.word === word ? answer.found : answer.found.filter(fits);
  const active = shown.find(({ text }) => text === (chosen || word)) ?? shown[0];

  /** True if the key was for the list. */
  function takes(event: KeyboardEvent): boolean {
    if (!active || event.shiftKey || event.nativeEvent.isComposing) return false;
    const { key } = event;
    const step = STEPS[key];
    if (step) setChosen(shown.at((shown.indexOf(active) + step) % shown.length)?.text ?? "");
    else if (key === "Escape") setClosed(true);
    else if (key === "Tab" || (key === "Enter" && active.text !== word)) pick(active.text);
    else return false;
    event.preventDefault();
    return true;
  }

  const aria = active && {
    "aria-controls": LIST,
    "aria-activedescendant": `${LIST}-${shown.indexOf(active)}`,
  };
  return { shown, active, takes, aria };
}

interface Props {
  shown: Suggestion[];
  active?: Suggestion;
  pick(text: string): void;
}

const reveal = (option: HTMLElement | null) => void option?.scrollIntoView({ block: "nearest" });

export function Suggestions({ shown, active, pick }: Props) {
  if (!active) return null;
  return (
    <div
      id={LIST}
      className="suggestions"
      role="listbox"
      aria-label="Suggestions"
      tabIndex={-1}
      onMouseDown={(event) => event.preventDefault()}
    >
      {shown.map((each, place) => (
        <button
          key={each.text}
          id={`${LIST}-${place}`}
          ref={each === active ? reveal : undefined}
          type="button"
          className="fold row"
          role="option"
          aria-selected={each === active}
          tabIndex={-1}
          title={each.detail || each.text}
          onClick={() => pick(each.text)}
        >
          <span>{each.text}</span>
          <span className="grow clip muted">
            {[each.hint, each.detail].filter(Boolean).join(" · ")}
          </span>
        </button>
      ))}
    </div>
  );
}
