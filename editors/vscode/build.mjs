// Bundles the extension and packs it: `node build.mjs [OUTPUT.vsix]`.
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const folder = dirname(fileURLToPath(import.meta.url));
const packagePath = resolve(process.argv[2] ?? resolve(folder, "tokenmizer.vsix"));
process.chdir(folder);

const { metafile } = await build({
  absWorkingDir: folder,
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  metafile: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});

// The bundle holds other people's code, so their licences travel with it.
const bundled = new Set(
  Object.keys(metafile.inputs).flatMap(
    (path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  ),
);
const licences = [...bundled].sort().map((path) => {
  const file = readdirSync(path).find((name) => /^licen[cs]e/i.test(name));
  return `${path.split("node_modules/").at(-1)}\n\n${readFileSync(resolve(path, file), "utf8")}`;
});
writeFileSync("dist/LICENSE.txt", [readFileSync("../../LICENSE"), ...licences].join("\n\n---\n\n"));

await createVSIX({
  cwd: folder,
  packagePath,
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
