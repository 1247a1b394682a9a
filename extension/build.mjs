// Bundles the two programs: the extension, which runs in Node.js, and its webview.
import { build } from "esbuild";

const common = { bundle: true, minify: true, outdir: "dist", logLevel: "warning" };

await Promise.all([
  build({
    ...common,
    entryPoints: { extension: "src/host/extension.ts" },
    platform: "node",
    target: "node18",
    external: ["vscode"],
  }),
  build({
    ...common,
    entryPoints: { webview: "src/webview/main.tsx", style: "src/webview/styles/index.css" },
    target: "chrome114",
    loader: { ".ttf": "file" },
  }),
]);
