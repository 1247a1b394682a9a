// One `lumi-swarm serve` process, and the connection to it.

import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import type { Requests } from "../shared/protocol";
import { environment } from "./job";

const LAST_WORDS = 1500; // characters of standard error that explain a death

export class Backend {
  readonly agent: acp.ClientContext;
  /** Resolves with the reason. */
  readonly ended: Promise<string>;
  private readonly child;
  private readonly connection;

  constructor(
    readonly program: string,
    client: acp.ClientApp,
    log: (text: string) => void,
  ) {
    const child = spawn(program, ["serve"], { cwd: homedir(), env: environment() });
    let said = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      said = (said + text).slice(-LAST_WORDS);
      log(text);
    });
    const output = Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>;
    const connection = client.connect(acp.ndJsonStream(Writable.toWeb(child.stdin), output));
    this.child = child;
    this.connection = connection;
    this.agent = connection.agent;
    this.ended = new Promise<string>((resolve) => {
      child.on("error", (error) => resolve(`${program} could not start: ${error.message}`));
      child.on("exit", (code, signal) =>
        resolve(`${program} ended with ${signal ?? code}.\n${said}`),
      );
    }).finally(() => connection.close());
    // A process that can no longer be heard is of no use.
    void connection.closed.then(() => this.stop());
  }

  get isConnected(): boolean {
    return !this.connection.signal.aborted;
  }

  async initialize(): Promise<void> {
    await this.agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: {
        fs: { readTextFile: true, writeTextFile: true },
        terminal: true,
        _meta: { lumi: { standing: true } },
      },
    });
  }

  ask<Name extends keyof Requests>(name: Name, params: Requests[Name][0]) {
    return this.agent.request<Requests[Name][1]>(`_lumi/${name}`, params);
  }

  /** At the end of its input, LUMI interrupts what it runs and exits. */
  stop(): void {
    this.child.stdin.destroy();
    setTimeout(() => this.child.kill("SIGKILL"), 5000).unref();
  }
}
