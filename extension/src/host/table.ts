// VS Code's dotted, camelCase settings as the nested, snake_case table that LUMI takes.

type Table = { [name: string]: unknown };

export function tableOf(settings: [string, unknown][]): Table {
  const root: Table = {};
  for (const [key, value] of settings) {
    if (value === undefined || value === null) continue;
    const names = key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`).split(".");
    let table = root;
    for (const name of names.slice(0, -1)) {
      table[name] ??= {};
      table = table[name] as Table;
    }
    table[names.at(-1) as string] = value;
  }
  return root;
}
