// One MCP server. Its tools are known only once a test has started it.

import { useState } from "react";
import { messageOf, visible } from "../../shared/format";
import type { Offers, Server, ServerChanges } from "../../shared/project";
import { Busy, Icon, IconButton, Toggle } from "../controls";
import { act, call } from "../host";
import type { SectionProps } from "./section";

type Props = SectionProps & { server: Server; file: string };

export function ServerCard({ cwd, change, server, file }: Props) {
  const { name, level, target, disabled, trusted, autoApprove } = server;
  const address = { cwd, name, level };
  const [test, setTest] = useState<{ isRunning?: true; offers?: Offers; failure?: string }>({});
  const set = (changes: ServerChanges) => change(() => call("setServer", address, changes));

  function runTest() {
    if (test.isRunning) return;
    setTest({ isRunning: true });
    call("testServer", address).then(
      (offers) => setTest({ offers }),
      (error) => setTest({ failure: messageOf(error) }),
    );
  }

  return (
    <section className="server" aria-label={name}>
      <div className="row">
        <strong className="grow clip">{name}</strong>
        <IconButton icon="play" label="Test" disabled={!trusted} onClick={runTest} />
        <IconButton icon="json" label="Open its settings" onClick={() => act("openFile", file)} />
        <IconButton
          icon="trash"
          label="Remove"
          onClick={() => change(() => call("removeServer", address))}
        />
        <Toggle label={name} isOn={!disabled} onChange={(isOn) => set({ disabled: !isOn })} />
      </div>
      <p className="muted">{visible(target)}</p>
      {level === "workspace" && <p>The workspace's own{!trusted && ", and not trusted"}.</p>}
      {test.isRunning && <Busy>Starting it</Busy>}
      {test.failure && (
        <p className="row problem" role="alert">
          <Icon name="warning" /> <span className="words">{test.failure}</span>
        </p>
      )}
      {test.offers && <p role="status">It works. {counted(test.offers)}.</p>}
      <Tools
        offered={test.offers?.tools ?? []}
        approved={autoApprove}
        approve={level === "user" ? (tools) => set({ autoApprove: tools }) : undefined}
      />
    </section>
  );
}

const counted = ({ tools, resources, templates, prompts }: Offers) =>
  `Tools: ${tools.length}, resources: ${resources.length + templates.length}, prompts: ${prompts.length}`;

interface ToolsProps {
  offered: Offers["tools"];
  approved: string[];
  /** Missing for a workspace's server, which cannot approve its own tools. */
  approve?(tools: string[]): void;
}

function Tools({ offered, approved, approve }: ToolsProps) {
  const names = [...new Set([...offered.map(({ name }) => name), ...approved])];
  if (names.length === 0) return null;
  const toggled = (tool: string) =>
    approved.includes(tool) ? approved.filter((each) => each !== tool) : [...approved, tool];
  return (
    <fieldset>
      <legend>{approve ? "Run without asking" : "Tools"}</legend>
      {names.map((tool) => {
        const description = offered.find(({ name }) => name === tool)?.description;
        return (
          <label key={tool} className="row" title={description}>
            <input
              type="checkbox"
              hidden={!approve}
              checked={approved.includes(tool)}
              onChange={() => approve?.(toggled(tool))}
            />
            <span>{visible(tool)}</span> <span className="grow clip muted">{description}</span>
          </label>
        );
      })}
    </fieldset>
  );
}
