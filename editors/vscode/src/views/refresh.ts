import * as vscode from "vscode";
import type { Server } from "../server/server";
import { workspaceOf } from "../workspace";

const DELAY_MS = 250;

/** Runs `refresh` when the memory or the current folder changes: soon, and never twice at once. */
export function keepFresh(server: Server, refresh: () => Promise<void> | void): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  let stale = false;
  let workspace = workspaceOf();

  function schedule(): void {
    stale = true;
    timer ??= setTimeout(async () => {
      stale = false;
      try {
        await refresh();
      } catch (error) {
        server.log.warn(`A view was not refreshed: ${error}`);
      }
      timer = undefined;
      if (stale) schedule();
    }, DELAY_MS);
  }

  return vscode.Disposable.from(
    server.onDidChange(schedule),
    vscode.window.onDidChangeActiveTextEditor(() => {
      if (workspace !== workspaceOf()) schedule();
      workspace = workspaceOf();
    }),
    { dispose: () => clearTimeout(timer) },
  );
}
