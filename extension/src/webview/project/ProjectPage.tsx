// What a root folder gives LUMI. It is read when the page opens, and after each change.

import { useCallback, useEffect, useRef, useState } from "react";
import type { Project, Servers } from "../../shared/project";
import { Busy, Button, Icon } from "../controls";
import { call, report, update } from "../host";
import { Items } from "./Items";
import { McpPanel } from "./McpPanel";
import type { Change } from "./section";
import { Trust } from "./Trust";

export function ProjectPage() {
  const [folders, setFolders] = useState<string[]>([]);
  const [chosen, setChosen] = useState<string>();
  useEffect(() => void call("folders").then(setFolders, report), []);
  const cwd = chosen ?? folders[0];
  return (
    <>
      {folders.length > 1 && (
        <select aria-label="Folder" value={cwd} onChange={(event) => setChosen(event.target.value)}>
          {folders.map((folder) => (
            <option key={folder}>{folder}</option>
          ))}
        </select>
      )}
      {cwd && <Folder key={cwd} cwd={cwd} />}
    </>
  );
}

function Folder({ cwd }: { cwd: string }) {
  const [found, setFound] = useState<[Project, Servers] | null>();
  const isChanging = useRef(false);
  const read = useCallback(async () => {
    const both = await Promise.all([call("project", cwd), call("servers", cwd)]).catch(report);
    setFound(both ?? null);
  }, [cwd]);
  useEffect(() => void read(), [read]);

  // Trust and approvals are sent as whole lists, so a second change would undo the first.
  const change: Change = async (work) => {
    if (isChanging.current) return;
    isChanging.current = true;
    update(() => ({ error: "" }));
    await work().catch(report);
    await read();
    isChanging.current = false;
  };

  if (found === undefined) return <Busy>Loading</Busy>;
  const [project, servers] = found ?? [];
  return (
    <>
      {[...new Set(project?.problems)].map((problem) => (
        <p key={problem} className="row problem">
          <Icon name="warning" /> {problem}
        </p>
      ))}
      {project && <Trust cwd={cwd} runnables={project.runnables} change={change} />}
      {project && <Items cwd={cwd} items={project.items} change={change} />}
      {servers && <McpPanel cwd={cwd} listed={servers} change={change} />}
      <Button className="link row" onClick={() => change(async () => {})}>
        <Icon name="refresh" /> Read the files again
      </Button>
    </>
  );
}
