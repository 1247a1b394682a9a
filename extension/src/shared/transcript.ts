// A task's updates, folded into the rows of its chat. No I/O happens here.

import type { SessionUpdate, ToolCallContent } from "@agentclientprotocol/sdk";
import { type Checkpoint, marksOf, type Speech } from "./protocol";

export interface UserItem {
  type: "user";
  text: string;
  checkpoint?: number;
}

export interface AgentItem {
  type: "agent";
  text: string;
  kind?: Speech;
  options?: string[];
}

export interface ToolItem {
  type: "tool";
  title: string;
  kind: string;
  status: string;
  /** How it ended, unless it succeeded. */
  outcome?: string;
  text: string;
  path?: string;
  hasTerminal: boolean;
}

export type Item =
  | UserItem
  | AgentItem
  | ToolItem
  | { type: "thought"; text: string }
  | { type: "checkpoint"; id: number; label: string };

export function textOf(content: ToolCallContent[]): string {
  return content
    .flatMap((part) =>
      part.type === "content" && part.content.type === "text" ? [part.content.text] : [],
    )
    .join("\n\n");
}

/** The hand-off that the task has not gone on from. */
export function openHandOff(items: Item[]): Item | undefined {
  const last = items.findLast(
    (item) => item.type === "user" || (item.type === "agent" && item.kind === "handoff"),
  );
  return last?.type === "agent" ? last : undefined;
}

export class Transcript {
  readonly items: Item[] = [];
  private readonly rows = new Map<string, number>();
  private readonly changed = new Set<number>();

  add(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "user_message_chunk":
      case "agent_message_chunk":
      case "agent_thought_chunk": {
        const type = SPEAKERS[update.sessionUpdate];
        const key = `${type} ${update.messageId}`;
        const old = this.find<UserItem>(key);
        const text =
          (old?.text ?? "") + (update.content.type === "text" ? update.content.text : "");
        const { kind, options } = marksOf(update);
        this.put(key, { ...old, ...(kind && { kind, options }), type, text } as Item);
        break;
      }
      case "tool_call":
      case "tool_call_update": {
        const key = `tool ${update.toolCallId}`;
        const old = this.find<ToolItem>(key);
        this.put(key, {
          type: "tool",
          title: update.title ?? old?.title ?? "",
          kind: update.kind ?? old?.kind ?? "other",
          status: update.status ?? old?.status ?? "pending",
          outcome: update.status ? marksOf(update).outcome : old?.outcome,
          text: update.content ? textOf(update.content) : (old?.text ?? ""),
          path: update.locations?.[0]?.path ?? old?.path,
          hasTerminal:
            update.content?.some((part) => part.type === "terminal") ?? old?.hasTerminal ?? false,
        });
      }
    }
  }

  /** A message's checkpoint is part of its row, whichever of the two comes first. */
  mark({ id, label, messageId }: Checkpoint): void {
    if (messageId) {
      const key = `user ${messageId}`;
      this.put(key, { type: "user", text: this.find<UserItem>(key)?.text ?? "", checkpoint: id });
    } else {
      this.put(`checkpoint ${id}`, { type: "checkpoint", id, label });
    }
  }

  /** The rows that have changed since the last call, or all of them. */
  takeChanges(all: boolean): [number, Item][] {
    const changes = [...this.items.entries()].filter(([row]) => all || this.changed.has(row));
    this.changed.clear();
    return changes;
  }

  private find<Found extends Item>(key: string): Found | undefined {
    return this.items[this.rows.get(key) ?? -1] as Found | undefined;
  }

  private put(key: string, item: Item): void {
    const row = this.rows.get(key) ?? this.items.length;
    this.rows.set(key, row);
    this.items[row] = item;
    this.changed.add(row);
  }
}

const SPEAKERS = {
  user_message_chunk: "user",
  agent_message_chunk: "agent",
  agent_thought_chunk: "thought",
} as const;
