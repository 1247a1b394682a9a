// What the workspace would run. Trust is given by digest, so only to what is shown here.

import { visible } from "../../shared/format";
import type { Runnable } from "../../shared/project";
import { Button, Icon } from "../controls";
import { act, call } from "../host";
import type { SectionProps } from "./section";

export function Trust({ cwd, runnables, change }: SectionProps & { runnables: Runnable[] }) {
  function toggle(runnable: Runnable) {
    const trusted = runnables.filter((each) => (each === runnable ? !each.trusted : each.trusted));
    const digests = trusted.map(({ digest }) => digest);
    return change(() => call("trust", cwd, digests));
  }
  return runnables.map((runnable) => {
    const { title, lines, files, trusted } = runnable;
    const heading = `The workspace's ${title}`;
    return (
      <section
        key={title}
        className={`stack runnable ${trusted ? "" : "untrusted"}`}
        aria-label={heading}
      >
        <div className="row">
          <Icon name={trusted ? "workspace-trusted" : "workspace-untrusted"} />
          <strong>{heading}</strong>
        </div>
        <pre>
          <code>{lines.map(visible).join("\n")}</code>
        </pre>
        {files.map((file) => (
          <Button key={file} className="link" onClick={() => act("openScript", cwd, file)}>
            Read {visible(file)}
          </Button>
        ))}
        <div className="row">
          <p className="grow">
            {trusted
              ? "Trusted, until any of it changes."
              : "Off until you trust it. It then runs with your permissions."}
          </p>
          <Button
            className={trusted ? undefined : "primary"}
            // The second half of a double click would take the answer back.
            onClick={({ detail }) => detail < 2 && toggle(runnable)}
          >
            {trusted ? "Revoke" : "Trust"}
          </Button>
        </div>
      </section>
    );
  });
}
