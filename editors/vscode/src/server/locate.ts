import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

export const PROGRAM = "tokenmizer-lsp";

/** A program's full path. Relative folders are never searched: they could be a repository's. */
export function locateProgram(named: string): string | undefined {
  const name = named.replace(/^~(?=[\\/])/, () => homedir());
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")];
  const candidates = isAbsolute(name)
    ? [name]
    : folders.filter((folder) => isAbsolute(folder)).map((folder) => join(folder, name));
  return candidates
    .flatMap((path) => (process.platform === "win32" ? [`${path}.exe`, path] : [path]))
    .find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
