import { useCallback, useEffect, useRef, useState } from "react";
import { dollars } from "../shared/format";
import type { Listed } from "../shared/messages";
import { Busy, Button, IconButton } from "./controls";
import { act, call, report } from "./host";

const TYPING_MS = 150;
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function History() {
  const [query, setQuery] = useState("");
  const [onlyFavourites, setOnlyFavourites] = useState(false);
  const [tasks, setTasks] = useState<Listed[]>();
  const searches = useRef(0);
  const refresh = useCallback(async () => {
    const search = ++searches.current;
    const found = await call("history", query).catch(report);
    if (search === searches.current) setTasks(found ?? []);
  }, [query]);
  useEffect(() => {
    const timer = setTimeout(refresh, TYPING_MS);
    return () => clearTimeout(timer);
  }, [refresh]);

  const shown = tasks?.filter((task) => task.favourite || !onlyFavourites);
  return (
    <>
      <div className="row">
        <input
          aria-label="Search"
          placeholder="Search what you said"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
        <IconButton
          icon={onlyFavourites ? "star-full" : "star-empty"}
          label="Only favourites"
          aria-pressed={onlyFavourites}
          onClick={() => setOnlyFavourites(!onlyFavourites)}
        />
      </div>
      {!shown && <Busy>Loading</Busy>}
      {shown?.length === 0 && (
        <p className="muted">{query || onlyFavourites ? "No task matches." : "No tasks yet."}</p>
      )}
      {shown?.map((task) => (
        <div key={task.id} className="row task">
          <Button className="fold grow" onClick={() => act("open", task)}>
            <div className="clip">{task.title}</div>
            <div className="clip muted" title={task.cwd}>
              {when.format(new Date(task.updatedAt))} · {task.status}
              {task.cost !== null && ` · ${dollars(task.cost)}`}
            </div>
          </Button>
          <IconButton
            icon={task.favourite ? "star-full" : "star-empty"}
            label={task.favourite ? "Remove from favourites" : "Add to favourites"}
            onClick={() => act("favourite", task, !task.favourite).then(refresh)}
          />
          <IconButton
            icon="trash"
            label="Delete"
            onClick={() => act("delete", task).then(refresh)}
          />
        </div>
      ))}
    </>
  );
}
