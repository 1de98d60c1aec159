import * as vscode from "vscode";
import type { Server } from "./server/server";

let lastFolder: string | undefined;

/** The workspace folder of the file being edited, or last edited, or else the first. */
export function currentFolder(): vscode.WorkspaceFolder | undefined {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const file = vscode.window.activeTextEditor?.document.uri;
  const folder =
    (file && vscode.workspace.getWorkspaceFolder(file)) ??
    folders.find(({ uri }) => uri.toString() === lastFolder) ??
    folders[0];
  lastFolder = folder?.uri.toString();
  return folder;
}

/** The `workspace` argument for a command about this file, or about no file. */
export function workspaceOf(file?: vscode.Uri): string | undefined {
  return ((file && vscode.workspace.getWorkspaceFolder(file)) ?? currentFolder())?.uri.toString();
}

/** The active editor, if it shows a file of the workspace. */
export function codeEditor(): vscode.TextEditor | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor && vscode.workspace.getWorkspaceFolder(editor.document.uri) ? editor : undefined;
}

const roots = new Map<string | undefined, vscode.Uri>();

/** Opens a remembered file, if it still exists inside the checkout. Lines count from 0. */
export async function openFile(
  server: Server,
  workspace: string | undefined,
  path: string,
  line: number | null = null,
): Promise<boolean> {
  // Paths are relative to the checkout, of which the open folder may be only a part.
  if (!roots.has(workspace)) {
    roots.set(workspace, vscode.Uri.file((await server.ask("status", {}, workspace)).root));
  }
  if (path.split(/[\\/]/).includes("..")) return false;
  const file = vscode.Uri.joinPath(roots.get(workspace)!, path);
  const found = await vscode.workspace.fs.stat(file).then(
    (stat) => (stat.type & vscode.FileType.File) !== 0,
    () => false,
  );
  const selection = line === null ? undefined : new vscode.Range(line, 0, line, 0);
  if (found) await vscode.commands.executeCommand("vscode.open", file, { selection });
  return found;
}
