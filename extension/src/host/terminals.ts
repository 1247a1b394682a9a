// The root agent's commands, shown in one terminal named LUMI.

import { randomUUID } from "node:crypto";
import { type CreateTerminalRequest, RequestError } from "@agentclientprotocol/sdk";
import * as vscode from "vscode";
import { Job } from "./job";

const CTRL_C = "\x03";
const dim = (text: string) => `\x1b[2m${text.replace(/[^\P{Cc}\n\t]/gu, "")}\x1b[0m\n`;

export class Terminals implements vscode.Disposable {
  private readonly jobs = new Map<string, Job>();
  private readonly written = new vscode.EventEmitter<string>();
  private terminal?: vscode.Terminal;
  /** What is printed before the terminal opens would be lost. */
  private early?: string[];

  create(request: CreateTerminalRequest): string {
    const words = [request.command, ...(request.args ?? [])];
    this.show();
    this.print(dim(`$ ${words.at(-2) === "-c" ? words.at(-1) : words.join(" ")}`));
    const id = randomUUID();
    const job = new Job(request, (text) => this.print(text));
    this.jobs.set(id, job);
    void job.exited.then(({ exitCode, signal }) =>
      this.print(exitCode === 0 ? "\n" : dim(`Ended with ${signal ?? exitCode}\n`)),
    );
    return id;
  }

  job(id: string): Job {
    const job = this.jobs.get(id);
    if (!job) throw RequestError.resourceNotFound(id);
    return job;
  }

  release(id: string): void {
    this.jobs.get(id)?.kill();
    this.jobs.delete(id);
  }

  releaseAll(): void {
    this.killAll();
    this.jobs.clear();
  }

  show(): void {
    this.terminal ??= this.open();
    this.terminal.show(true);
  }

  dispose(): void {
    this.releaseAll();
    this.terminal?.dispose();
  }

  private killAll(): void {
    for (const job of this.jobs.values()) job.kill();
  }

  private print(text: string): void {
    if (this.early) this.early.push(text);
    else this.written.fire(text.replace(/\r?\n/g, "\r\n"));
  }

  private open(): vscode.Terminal {
    this.early = [];
    const pty: vscode.Pseudoterminal = {
      onDidWrite: this.written.event,
      open: () => {
        const text = this.early?.join("") ?? "";
        this.early = undefined;
        this.print(text);
      },
      close: () => {
        this.terminal = undefined;
        this.killAll();
      },
      handleInput: (keys) => keys === CTRL_C && this.killAll(),
    };
    return vscode.window.createTerminal({ name: "LUMI", pty, isTransient: true });
  }
}
