// The first steps in a folder: saying what was read, and taking in its former folders.
import * as vscode from "vscode";
import type { Server } from "../server/server";
import { counted, messageText, pickText } from "../text";
import { workspaceOf } from "../workspace";
import type { Context, Target } from "./context";

/** By workspace: how many other folders have sessions that may belong to it. */
export const adoptable = new Map<string | undefined, number>();

/** Looks at each folder once its transcripts are read, and speaks only the first time. */
export function welcome(server: Server, saved: vscode.Memento, refresh: () => void) {
  const seen = new Set<string | undefined>();

  async function firstTime(key: string): Promise<boolean> {
    if (saved.get(key)) return false;
    await saved.update(key, true);
    return true;
  }

  async function look(workspace: string | undefined): Promise<void> {
    await server.ask("ingest", {}, workspace);
    const { sessions, adoptable: folders = [] } = await server.ask("status", {}, workspace);
    adoptable.set(workspace, folders.length);
    refresh();
    if (sessions && (await firstTime(`welcomed ${workspace}`))) {
      const { decisions } = await server.ask("summary", {}, workspace);
      offer(
        `TokenMizer read ${counted(sessions, "session")} of your assistants here, with ` +
          `${counted(decisions, "decision")}. Hover over a line to see why it was written.`,
        "Take the Tour",
        "walkthrough",
      );
    }
    const [first, ...others] = folders;
    if (first && (await firstTime(`offered ${workspace} ${first.folder}`))) {
      const more = others.length ? ` and ${counted(others.length, "other folder")}` : "";
      offer(
        `Work done in ${first.folder}${more} may belong to this project.`,
        others.length ? "Choose…" : "Adopt…",
        "adopt",
        { workspace, path: others.length ? undefined : first.folder },
      );
    }
  }

  function check(): void {
    const workspace = workspaceOf();
    if (server.state !== "ready" || seen.has(workspace)) return;
    seen.add(workspace);
    look(workspace).catch((error) => server.log.warn(`${error}`));
  }

  return vscode.Disposable.from(
    server.onDidChange(check),
    vscode.window.onDidChangeActiveTextEditor(check),
  );
}

function offer(message: string, button: string, command: string, target?: Target): void {
  void vscode.window
    .showInformationMessage(messageText(message), button)
    .then((chosen) => chosen && vscode.commands.executeCommand(`tokenmizer.ui.${command}`, target));
}

export async function adopt({ server }: Context, target: Target = {}): Promise<void> {
  const { workspace = workspaceOf() } = target;
  const offered = async () => (await server.ask("status", {}, workspace)).adoptable ?? [];
  let folder = target.path;
  if (!folder) {
    // By itself the server notices other folders' sessions only once a minute.
    await server.ask("ingest", {}, workspace);
    const items = (await offered()).map(({ folder, sessions, why }) => ({
      folder,
      label: pickText(folder.split(/[\\/]/).at(-1) || folder),
      description: pickText(`${sessions ? counted(sessions, "session") : "a memory"} · ${why}`),
      detail: pickText(folder),
    }));
    if (!items.length) {
      return void vscode.window.showInformationMessage("No other folder looks like this project.");
    }
    const placeHolder = "Its sessions become part of this project's memory";
    const options = { title: "Adopt a Former Folder", placeHolder, matchOnDetail: true };
    folder = (await vscode.window.showQuickPick(items, options))?.folder;
    if (!folder) return;
  }
  const plan = await server.ask("adopt", { folder, dryRun: true }, workspace);
  const question = { modal: true, detail: messageText(plan.text) };
  if (!(await vscode.window.showWarningMessage("Adopt this folder?", question, "Adopt"))) return;
  const { text } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: "Reading its sessions…" },
    () => server.ask("adopt", { folder }, workspace),
  );
  adoptable.set(workspace, (await offered()).length);
  void vscode.window.showInformationMessage(messageText(text));
}

/** Runs `tokenmizer-lsp setup` in a terminal, where it asks before it changes anything. */
export async function connectAssistants({ server }: Context): Promise<void> {
  const { root } = await server.ask("status", {}, workspaceOf());
  const execution = new vscode.ProcessExecution(server.path, ["setup"], { cwd: root });
  const scope = vscode.TaskScope.Workspace;
  const task = new vscode.Task({ type: "process" }, scope, "setup", "TokenMizer", execution, []);
  task.presentationOptions = { focus: true };
  await vscode.tasks.executeTask(task);
}
