// Builds the server's wheel into the project's dist/, and packs the extension with that wheel.
// `node build.mjs OUTPUT.vsix WHEEL` packs a wheel that is already built.
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { spawnSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const folder = dirname(fileURLToPath(import.meta.url));
const packagePath = resolve(process.argv[2] ?? resolve(folder, "tokenmizer.vsix"));
const wheel = process.argv[3] ? resolve(process.argv[3]) : buildWheel(resolve(folder, "../.."));
process.chdir(folder);
rmSync("dist", { recursive: true, force: true });

function buildWheel(project) {
  const { version } = JSON.parse(readFileSync(resolve(folder, "package.json"), "utf8"));
  const pip = ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", "."];
  const ways = [
    ["uv", "build", "--wheel"],
    ["python3", ...pip],
    ["python", ...pip],
  ];
  for (const [program, ...words] of ways) {
    if (spawnSync(program, words, { cwd: project, stdio: "inherit" }).status === 0) {
      return resolve(project, "dist", `tokenmizer_lsp-${version}-py3-none-any.whl`);
    }
  }
  console.error("The wheel was not built. That needs uv, or Python 3.11 or later with pip.");
  process.exit(1);
}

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

copyFileSync(wheel, resolve("dist", basename(wheel)));

await createVSIX({
  cwd: folder,
  packagePath,
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
