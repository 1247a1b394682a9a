// The life cycle: starts the backend when it may, holds the open task, and brings both back.

import * as vscode from "vscode";
import { messageOf } from "../shared/format";
import type { Page, Phase, State } from "../shared/messages";
import { type Image, type Mode, NOT_SET_UP } from "../shared/protocol";
import { Backend } from "./backend";
import { editorClient } from "./client";
import { Drafts } from "./drafts";
import { folders } from "./folders";
import { Notebook } from "./inbox/notebook";
import { Program } from "./program";
import { Reviews } from "./reviews";
import { chosenSettings } from "./settings";
import { Task } from "./task";
import { Terminals } from "./terminals";

type Address = { id: string; cwd: string };
const OPEN_TASK = "openTask";
const LAST_MODE = "lastMode"; // for a new task, of which LUMI has stored nothing
const CRASH_LOOP_MS = 30_000; // a second death within this time is left to the person

export class Lumi implements vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  private readonly changed = () => this.changes.fire();
  private readonly log = vscode.window.createOutputChannel("LUMI");
  readonly onDidChange = this.changes.event;
  readonly drafts = new Drafts();
  readonly reviews: Reviews;
  readonly terminals = new Terminals();
  task = new Task(this.changed);
  private running?: Backend;
  private starting?: Promise<void>;
  private diedAt = 0;
  private view: Pick<State, "phase" | "problem" | "page" | "inForce"> = {
    phase: "starting",
    problem: "",
    page: "chat",
    inForce: { approve: [], masterOfDesign: false, ofWorkspace: [] },
  };

  constructor(private readonly context: vscode.ExtensionContext) {
    this.reviews = new Reviews(this.drafts, new Notebook(context.workspaceState), {
      tell: (text, lane) => this.task.steer(this.backend, text, lane),
      carry: async (proposed, amended, proposedNow) =>
        (await this.backend.ask("carry_amendment", { proposed, amended, proposedNow })).text,
      changed: this.changed,
    });
  }

  get state(): State {
    const laneCounts = this.task.lanes.counts;
    const { approvals, withdrawn } = this.reviews;
    return { ...this.view, task: this.task.state, laneCounts, approvals, withdrawn };
  }

  /** The first root folder stands in until the task has one. */
  get folder(): string {
    return this.task.cwd ?? folders()[0] ?? "";
  }

  get backend(): Backend {
    if (!this.running) throw new Error("LUMI is not running. Its view says why.");
    return this.running;
  }

  /** Does nothing if it runs already. */
  start(): Promise<void> {
    this.starting ??= this.launch()
      .catch((error) => this.enter("failed", messageOf(error)))
      .finally(() => {
        this.starting = undefined;
      });
    return this.starting;
  }

  async restart(): Promise<void> {
    await this.starting;
    this.enter("starting");
    await this.stop();
    await this.start();
  }

  async install(): Promise<void> {
    this.enter("starting", "Installing LUMI and its dependencies. This takes about a minute.");
    await new Program(this.context).install().then(
      () => this.restart(),
      (error) => this.enter("failed", messageOf(error)),
    );
  }

  async configure(): Promise<void> {
    await this.running?.ask("configure", chosenSettings());
    await this.readSwitches();
  }

  show(page: Page): void {
    this.view.page = page;
    this.changed();
  }

  /** Opens a task, or a new one. */
  async open(address?: Address): Promise<void> {
    if (!(await this.leave())) return;
    this.show("chat");
    await this.load(address);
  }

  async send(text: string, images: Image[]): Promise<boolean> {
    const { task, backend } = this;
    if (!task.id) await task.begin(backend);
    if (!task.id) return false;
    void this.readSwitches();
    await this.context.workspaceState.update(OPEN_TASK, { id: task.id, cwd: task.cwd });
    try {
      return await task.send(backend, task.id, text, images);
    } catch (error) {
      // The backend has gone, and the task that comes back shows what it had taken.
      if (backend !== this.running || !backend.isConnected) return true;
      if ((error as { code?: number }).code === NOT_SET_UP) this.show("providers");
      throw error;
    } finally {
      if (task === this.task && !task.isRunning) this.reviews.withdrawAll();
    }
  }

  async setMode(mode: Mode): Promise<void> {
    await this.task.setMode(this.backend, mode);
    await this.context.workspaceState.update(LAST_MODE, mode);
  }

  /** A plan that is approved goes on in Act. False if the answer was not taken. */
  async answerPlan(isApproved: boolean, feedback: string): Promise<boolean> {
    const { task } = this;
    const plan = task.state.standing?.plan;
    if (!plan || task.isRunning) return false;
    if (!isApproved) return this.send(feedback, []);
    await this.setMode("act");
    return this.send(`${plan.goAhead}\n\n${feedback}`.trim(), []);
  }

  /** The new task keeps the folder and the mode. */
  async handOff(): Promise<void> {
    const { task, backend } = this;
    const { prompt } = await backend.ask("hand_off", { sessionId: task.id ?? "" });
    if (task !== this.task || !(await this.leave())) return;
    await this.load();
    await this.task.setMode(backend, task.state.mode);
    await this.task.begin(backend, task.cwd);
    await this.send(prompt, []);
  }

  async interrupt(): Promise<void> {
    await this.task.interrupt(this.backend);
    this.reviews.withdrawAll();
  }

  /** True once the task is not running. It is stopped only if the person agrees. */
  async leave(): Promise<boolean> {
    if (!this.task.isRunning) return true;
    const options = { modal: true, detail: "It can be resumed later." };
    if (!(await vscode.window.showWarningMessage("Stop the running task?", options, "Stop")))
      return false;
    await this.interrupt();
    await this.task.idle();
    return true;
  }

  dispose(): void {
    void this.stop();
    this.terminals.dispose();
    this.log.dispose();
  }

  private async launch(): Promise<void> {
    if (this.running) return;
    if (!vscode.workspace.isTrusted) return this.enter("untrusted");
    if (folders().length === 0) return this.enter("noFolder");
    const program = await new Program(this.context).find();
    if (!program) return this.enter("missing");
    this.enter("starting");
    const client = editorClient(
      () => this.task,
      this.reviews,
      this.terminals,
      (extra) => new Program(this.context).installExtra(program, extra),
    );
    const backend = new Backend(program, client, (text) => this.log.append(text));
    this.running = backend;
    try {
      await backend.initialize();
      await this.configure();
    } catch (error) {
      const reason = backend.isConnected ? messageOf(error) : await backend.ended;
      await this.stop();
      throw new Error(reason);
    }
    void backend.ended.then((reason) => this.recover(backend, reason));
    const last = this.context.workspaceState.get<Address>(OPEN_TASK);
    // The task may have been deleted since, or never have begun.
    const loading = this.load(last && folders().includes(last.cwd) ? last : undefined);
    this.enter("ready");
    await loading.catch((error) => this.log.appendLine(messageOf(error)));
  }

  private async load(address?: Address): Promise<void> {
    if (this.running && this.task.id !== address?.id)
      this.task.close(this.running).catch((error) => this.log.appendLine(messageOf(error)));
    const task = new Task(this.changed, this.context.workspaceState.get<Mode>(LAST_MODE));
    this.task = task;
    this.changed();
    void this.context.workspaceState.update(
      OPEN_TASK,
      address && { id: address.id, cwd: address.cwd },
    );
    try {
      if (address) await task.load(this.backend, address.id, address.cwd);
      void this.readSwitches();
    } catch (error) {
      if (this.task === task && this.running?.isConnected) await this.load();
      throw error;
    }
  }

  /** LUMI's settings files count too. The next prompt tells of a fault in one. */
  private async readSwitches(): Promise<void> {
    const inForce = await this.running?.ask("in_force", { cwd: this.folder }).catch(() => null);
    if (inForce) this.view.inForce = inForce;
    this.changed();
  }

  private async recover(backend: Backend, reason: string): Promise<void> {
    await this.starting;
    if (backend !== this.running) return;
    this.log.appendLine(reason);
    const isLooping = Date.now() - this.diedAt < CRASH_LOOP_MS;
    this.diedAt = Date.now();
    await this.stop();
    if (isLooping) this.enter("failed", reason);
    else await this.start();
  }

  private async stop(): Promise<void> {
    const backend = this.running;
    this.running = undefined;
    backend?.stop();
    this.terminals.releaseAll();
    this.reviews.withdrawAll();
    await backend?.ended;
  }

  private enter(phase: Phase, problem = ""): void {
    this.view = { ...this.view, phase, problem };
    this.changed();
  }
}
