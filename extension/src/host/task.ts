// The task that the chat shows: one session, and all that has been heard of it.

import { basename } from "node:path";
import type { ContentBlock, SessionNotification, SessionUpdate } from "@agentclientprotocol/sdk";
import { Lanes } from "../shared/lanes";
import type { TaskState } from "../shared/messages";
import { type Checkpoint, type Image, type Mode, marksOf, type Status } from "../shared/protocol";
import { Transcript } from "../shared/transcript";
import type { Backend } from "./backend";
import { pickFolder } from "./folders";

let epochs = 0;

export class Task {
  readonly transcript = new Transcript();
  readonly lanes = new Lanes();
  readonly state: TaskState = {
    epoch: ++epochs,
    folder: null,
    mode: "act",
    status: "new",
    queued: [],
    checklist: [],
    usage: null,
  };
  id?: string;
  cwd?: string;
  private commands: string[] = [];
  private beginning?: Promise<void>;
  private readonly prompts = new Set<Promise<unknown>>();

  constructor(private readonly changed: () => void) {}

  get isRunning(): boolean {
    return this.prompts.size > 0;
  }

  /** Two quick messages share one session. There is none if no folder is picked. */
  begin(backend: Backend, folder?: string): Promise<void> {
    this.beginning ??= this.create(backend, folder).finally(() => {
      this.beginning = undefined;
    });
    return this.beginning;
  }

  async load(backend: Backend, sessionId: string, cwd: string): Promise<void> {
    this.attach(sessionId, cwd);
    this.set({ status: "loading" });
    const loaded = await backend.agent.request("session/load", { sessionId, cwd, mcpServers: [] });
    const { status, queued = [] } = marksOf(loaded);
    this.set({ mode: loaded.modes?.currentModeId as Mode, status, queued });
  }

  /** Ends its background jobs, MCP servers and browser. */
  async close(backend: Backend): Promise<void> {
    if (this.id) await backend.agent.request("session/close", { sessionId: this.id });
  }

  async setMode(backend: Backend, mode: Mode): Promise<void> {
    if (this.id)
      await backend.agent.request("session/set_mode", { sessionId: this.id, modeId: mode });
    this.set({ mode });
  }

  /** False if an interruption or a crash dropped the message before LUMI had taken it. */
  async send(backend: Backend, sessionId: string, text: string, images: Image[]): Promise<boolean> {
    const isCommand = this.commands.some((name) => text.split(/\s/)[0] === `/${name}`);
    if (!isCommand) this.set({ queued: [...this.state.queued, text] });
    if (this.isRunning && !isCommand && images.length === 0) {
      // It is refused when the turn is just beginning or ending, and is then the next prompt.
      if (await backend.ask("steer", { sessionId, text }).catch(() => false)) return true;
    }
    const isJournalled = this.isRunning; // so it outlasts a crash
    const pictures = images.map((image): ContentBlock => ({ type: "image", ...image }));
    try {
      const status = await this.prompt(backend, sessionId, [{ type: "text", text }, ...pictures]);
      return status !== "interrupted" || !this.state.queued.includes(text);
    } catch (error) {
      if (!backend.isConnected && this.state.queued.includes(text)) return isJournalled;
      throw error;
    } finally {
      this.dequeue((each) => each === text);
    }
  }

  /** For the next step of a lane, or of the root agent. Fails if it is not accepted. */
  async steer(backend: Backend, text: string, lane?: string): Promise<void> {
    if (!lane) this.set({ queued: [...this.state.queued, text] });
    await backend.ask("steer", { sessionId: this.id ?? "", text, lane }).catch((error) => {
      this.dequeue((each) => each === text);
      throw error;
    });
  }

  async interrupt(backend: Backend): Promise<void> {
    if (!this.id || !this.isRunning) return;
    await backend.agent.notify("session/cancel", { sessionId: this.id });
  }

  async idle(): Promise<void> {
    await Promise.allSettled(this.prompts);
  }

  hear(method: string, params: unknown): void {
    if ((params as { sessionId?: string } | undefined)?.sessionId !== this.id) return;
    if (method === "session/update") this.update((params as SessionNotification).update);
    if (method === "_lumi/checkpoint") this.transcript.mark(params as Checkpoint);
    this.lanes.hear(method, params);
    this.changed();
  }

  private async create(backend: Backend, folder?: string): Promise<void> {
    const cwd = folder ?? (await pickFolder("Which folder is this task about?"));
    if (!cwd) return;
    const { sessionId } = await backend.agent.request("session/new", { cwd, mcpServers: [] });
    this.attach(sessionId, cwd);
    await this.setMode(backend, this.state.mode);
  }

  private async prompt(backend: Backend, sessionId: string, prompt: ContentBlock[]) {
    let status = this.isRunning ? "failed" : this.state.status; // if the prompt is refused
    const turn = backend.agent.request("session/prompt", { sessionId, prompt });
    this.prompts.add(turn);
    this.set({ status: "running" });
    try {
      status = marksOf(await turn).status as Status;
      return status;
    } finally {
      this.prompts.delete(turn);
      if (!this.isRunning) this.set({ status });
    }
  }

  private update(update: SessionUpdate): void {
    this.transcript.add(update);
    switch (update.sessionUpdate) {
      case "user_message_chunk": {
        const said = update.content.type === "text" ? update.content.text : "";
        this.dequeueAllIn(said);
        break;
      }
      case "plan":
        this.set({ checklist: update.entries });
        break;
      case "available_commands_update":
        this.commands = update.availableCommands.map(({ name }) => name);
        break;
      case "current_mode_update":
        this.set({ mode: update.currentModeId as Mode });
        break;
      case "usage_update":
        this.set({ usage: { used: update.used, size: update.size, cost: update.cost?.amount } });
    }
  }

  private attach(id: string, cwd: string): void {
    this.id = id;
    this.cwd = cwd;
    this.set({ folder: basename(cwd) });
  }

  /** Messages that a crash left over come joined with the next. */
  private dequeueAllIn(said: string): void {
    let rest = said;
    for (const text of this.state.queued) {
      if (!rest.startsWith(text)) continue;
      this.dequeue((each) => each === text);
      rest = rest.slice(text.length).trimStart();
    }
  }

  private dequeue(matches: (text: string) => boolean): void {
    const first = this.state.queued.findIndex(matches);
    this.set({ queued: this.state.queued.filter((_, index) => index !== first) });
  }

  private set(changes: Partial<TaskState>): void {
    Object.assign(this.state, changes);
    this.changed();
  }
}
