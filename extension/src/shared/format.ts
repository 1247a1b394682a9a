// Figures, errors and code as a person reads them.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const tokens = (count: number) => compact.format(count);
export const dollars = (cost: number) => `$${cost.toFixed(cost > 0 && cost < 0.1 ? 3 : 2)}`;
export const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;
export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

/** The fence is longer than any run of backticks in the code. */
export function fenced(code: string, language: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code.replace(/\n$/, "")}\n${fence}`;
}

export const isWebLink = (url: string) => /^https?:\/\//i.test(url);

/** Spells out what could hide or reorder a part of a command: controls, and direction marks. */
export const visible = (text: string) =>
  text.replace(/[\p{Cc}\p{Cf}]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);
