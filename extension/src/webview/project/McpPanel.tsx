// The MCP servers, and the form that adds one.

import { type KeyboardEvent, useState } from "react";
import type { Servers } from "../../shared/project";
import { Button, Fold, submits } from "../controls";
import { call } from "../host";
import { ServerCard } from "./ServerCard";
import type { SectionProps } from "./section";

export function McpPanel({ listed, ...props }: SectionProps & { listed: Servers }) {
  return (
    <section className="stack" aria-label="MCP servers">
      <h3>MCP servers</h3>
      {listed.servers.map((server) => (
        <ServerCard
          key={`${server.level} ${server.name}`}
          server={server}
          file={listed.files[server.level]}
          {...props}
        />
      ))}
      <Fold summary="Add a server">
        <AddServer {...props} />
      </Fold>
    </section>
  );
}

function AddServer({ cwd, change }: SectionProps) {
  const [name, setName] = useState("");
  const [target, setTarget] = useState("");
  const isFilled = name.trim() !== "" && target.trim() !== "";
  const add = () =>
    change(async () => {
      await call("addServer", cwd, name, target);
      setName("");
      setTarget("");
    });
  const pressed = (event: KeyboardEvent) => submits(event) && isFilled && add();
  return (
    <div className="stack">
      <label>
        Name
        <input value={name} onChange={(event) => setName(event.target.value)} onKeyDown={pressed} />
      </label>
      <label>
        Command or URL
        <input
          value={target}
          onChange={(event) => setTarget(event.target.value)}
          onKeyDown={pressed}
        />
      </label>
      <Button className="primary" disabled={!isFilled} onClick={add}>
        Add for every workspace
      </Button>
    </div>
  );
}
