// Installs the wheel that this extension carries into an environment of its own.
import { type ExecFileException, execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { locateProgram, PROGRAM } from "./locate";

const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))";

export class OwnServer {
  private readonly storage: string;
  private readonly folder: string;
  /** Holds the hash of the wheel, once an installation has finished. */
  private readonly receipt: string;
  private readonly wheel: string;

  constructor(
    { globalStorageUri, extensionPath }: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.storage = globalStorageUri.fsPath;
    this.folder = join(this.storage, "server");
    this.receipt = join(this.folder, "installed-wheel");
    const carried = join(extensionPath, "dist");
    this.wheel = join(carried, readdirSync(carried).find((name) => name.endsWith(".whl")) ?? "");
  }

  get path(): string | undefined {
    return existsSync(this.receipt) ? locateProgram(this.program(PROGRAM)) : undefined;
  }

  get outdated(): boolean {
    return readFileSync(this.receipt, "utf8") !== this.wheelHash();
  }

  /** Rejects with a message that says what to do. */
  async install(report: (step: string) => void, signal: AbortSignal): Promise<void> {
    mkdirSync(this.storage, { recursive: true, mode: 0o700 });
    const run = (program: string, ...words: string[]) => this.run(program, words, signal);
    const runs = (program: string, code = IS_NEW_ENOUGH) =>
      run(program, "-c", code).then(Boolean, () => false);
    const advise = (advice: string) => (error: Error) => {
      throw new Error(`${error.message.replace(/\.$/, "")}. ${advice}`);
    };
    const [uv, python] = [locateProgram("uv"), this.program("python")];

    // A working environment is kept, so an update that fails leaves the old server in place.
    if (!(await runs(python, uv ? "pass" : "import pip"))) {
      report("making its environment");
      rmSync(this.folder, { recursive: true, force: true });
      if (uv) {
        await run(uv, "venv", "--python", ">=3.11", this.folder).catch(
          advise("Install Python 3.11 or later, or let uv reach the network to fetch it."),
        );
      } else {
        await run(await firstPython(runs), "-m", "venv", this.folder).catch(
          advise("Install uv, or Python's venv module (python3-venv on Debian and Ubuntu)."),
        );
      }
    }
    report("fetching its libraries, which can take a few minutes");
    const offline = advise("Check the connection to your package index and the free disk space.");
    if (uv) {
      const again = ["--compile-bytecode", "--reinstall-package", PROGRAM];
      await run(uv, "pip", "install", "--python", python, ...again, this.wheel).catch(offline);
    } else {
      const pip = (...words: string[]) =>
        run(python, "-m", "pip", "install", "--no-input", ...words, this.wheel).catch(offline);
      await pip();
      // pip passes over a wheel whose version number is already installed.
      if (existsSync(this.receipt)) await pip("--force-reinstall", "--no-deps");
    }
    writeFileSync(this.receipt, this.wheelHash());
  }

  private program(name: string): string {
    return join(this.folder, process.platform === "win32" ? "Scripts" : "bin", name);
  }

  private wheelHash(): string {
    return createHash("sha256").update(readFileSync(this.wheel)).digest("hex");
  }

  /** Runs outside any repository, whose files could otherwise configure uv or Python. */
  private run(program: string, words: string[], signal: AbortSignal): Promise<true> {
    this.log.info([program, ...words].join(" "));
    const options = { cwd: this.storage, signal, windowsHide: true, maxBuffer: 1 << 26 };
    return new Promise((resolve, reject) => {
      const ended = (error: ExecFileException | null, stdout: string, stderr: string) => {
        const output = `${stdout}${stderr}`.trim();
        if (output) this.log.info(output);
        if (!error) return resolve(true);
        const lines = output.split("\n").map((line) => line.trim());
        const cause = lines.findLast((line) => /^(error|×)/i.test(line)) ?? lines[0];
        reject(new Error((cause || error.message).replace(/^(error:|×)\s*/i, "").slice(0, 200)));
      };
      execFile(program, words, options, ended);
    });
  }
}

async function firstPython(runs: (program: string) => Promise<boolean>): Promise<string> {
  for (const name of PYTHONS) {
    const python = locateProgram(name);
    if (python && (await runs(python))) return python;
  }
  throw new Error("Neither uv nor Python 3.11 or later was found. Install one of them.");
}
