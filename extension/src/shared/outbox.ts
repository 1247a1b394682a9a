// The messages that have left the composer, until LUMI shows that it has them. No I/O happens here.

export interface Outgoing {
  text: string;
}

export class Outbox {
  private messages: Outgoing[] = [];
  private readonly known = new Set<string>();

  get texts(): string[] {
    return this.messages.map(({ text }) => text);
  }

  add(text: string): Outgoing {
    const message = { text };
    this.messages.push(message);
    return message;
  }

  /** False if LUMI had taken it. */
  remove(message: Outgoing): boolean {
    const wasThere = this.messages.includes(message);
    this.messages = this.messages.filter((each) => each !== message);
    return wasThere;
  }

  noteWaiting(waiting: { id: string; text: string }[]): void {
    for (const { id, text } of waiting) {
      if (!this.known.has(id)) this.removeFirst((each) => each.text === text);
      this.known.add(id);
    }
  }

  /** It may come after messages that were left over, and before the names of its images. */
  noteSaid(said: string): void {
    this.removeFirst(({ text }) => said.includes(text));
  }

  private removeFirst(matches: (message: Outgoing) => boolean): void {
    const found = this.messages.find(matches);
    if (found) this.remove(found);
  }
}
