// Why there is no chat yet, and what to do about it.

import type { Phase } from "../shared/messages";
import { Busy, Button } from "./controls";
import { act } from "./host";

export function Startup({ phase, problem }: { phase: Phase; problem: string }) {
  return (
    <main className="page welcome">
      {phase === "starting" && <Busy>{problem || "Starting LUMI"}</Busy>}
      {phase === "untrusted" && (
        <>
          <p>LUMI edits files and runs commands, so it works only in a workspace that you trust.</p>
          <Button className="primary" onClick={() => act("run", "trust")}>
            Manage Workspace Trust
          </Button>
        </>
      )}
      {phase === "noFolder" && (
        <>
          <p>Open a folder for LUMI to work in.</p>
          <Button className="primary" onClick={() => act("run", "openFolder")}>
            Open Folder
          </Button>
        </>
      )}
      {phase === "missing" && (
        <>
          <h2>Install LUMI</h2>
          <p>
            The agent is a Python program, <code>lumi-swarm</code>. It can be installed in a private
            environment, with its dependencies from PyPI. That needs Python 3.11 or later.
          </p>
          <Button className="primary" onClick={() => act("install")}>
            Install
          </Button>
        </>
      )}
      {phase === "failed" && (
        <>
          <h2>LUMI is not running</h2>
          <pre role="alert">{problem}</pre>
          <Button className="primary" onClick={() => act("start")}>
            Try again
          </Button>
          <Button onClick={() => act("install")}>Install in a private environment</Button>
        </>
      )}
      {(phase === "missing" || phase === "failed") && (
        <Button onClick={() => act("run", "settings")}>Open settings</Button>
      )}
    </main>
  );
}
