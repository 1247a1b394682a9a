// One command, with closed input, in a process group of its own.

import { spawn } from "node:child_process";
import type { CreateTerminalRequest, TerminalExitStatus } from "@agentclientprotocol/sdk";

const DRAIN_MS = 1000; // after the exit, since a child that lives on may hold the pipe open
const NOT_STARTED = 127;

/** The editor's own, but for a variable that would turn any Electron program into plain Node.js. */
export const environment = () => ({ ...process.env, ELECTRON_RUN_AS_NODE: undefined });

export class Job {
  readonly exited: Promise<TerminalExitStatus>;
  private exitStatus?: TerminalExitStatus;
  private readonly chunks: string[] = [];
  private bytes = 0;
  private truncated = false;
  private readonly pid?: number;

  constructor(request: CreateTerminalRequest, show: (text: string) => void) {
    const added = Object.fromEntries((request.env ?? []).map(({ name, value }) => [name, value]));
    // One pipe keeps output and errors in their order.
    const words = ["-c", 'exec "$@" 2>&1', "sh", request.command, ...(request.args ?? [])];
    const child = spawn("/bin/sh", words, {
      cwd: request.cwd ?? undefined,
      env: { ...environment(), ...added },
      stdio: ["ignore", "pipe", "ignore"],
      detached: true,
    });
    const print = (text: string) => {
      this.keep(text, request.outputByteLimit ?? Number.POSITIVE_INFINITY);
      show(text);
    };
    this.pid = child.pid;
    child.stdout.setEncoding("utf8").on("data", print);
    this.exited = new Promise<TerminalExitStatus>((resolve) => {
      child.on("error", (error) => {
        print(`${error.message}\n`);
        resolve({ exitCode: NOT_STARTED });
      });
      child.on("exit", (exitCode, signal) => setTimeout(resolve, DRAIN_MS, { exitCode, signal }));
      child.on("close", (exitCode, signal) => resolve({ exitCode, signal }));
    }).then((status) => {
      this.exitStatus = status;
      return status;
    });
  }

  report() {
    return { output: this.chunks.join(""), truncated: this.truncated, exitStatus: this.exitStatus };
  }

  kill(): void {
    try {
      if (this.pid) process.kill(-this.pid, "SIGKILL");
    } catch {
      // The whole group has ended already.
    }
  }

  private keep(text: string, limit: number): void {
    this.chunks.push(text);
    this.bytes += Buffer.byteLength(text);
    while (this.bytes > limit) {
      this.bytes -= Buffer.byteLength(this.chunks.shift() ?? "");
      this.truncated = true;
    }
  }
}
