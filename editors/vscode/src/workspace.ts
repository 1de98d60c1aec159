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

/** A remembered path is relative to the checkout, of which the open folder may be only a part. */
export async function fileUri(
  server: Server,
  workspace: string | undefined,
  path: string,
): Promise<vscode.Uri | undefined> {
  if (!roots.has(workspace)) {
    roots.set(workspace, vscode.Uri.file((await server.ask("status", {}, workspace)).root));
  }
  const inside = !path.split(/[\\/]/).includes("..");
  return inside ? vscode.Uri.joinPath(roots.get(workspace)!, path) : undefined;
}

export async function isFile(file: vscode.Uri): Promise<boolean> {
  return vscode.workspace.fs.stat(file).then(
    (stat) => (stat.type & vscode.FileType.File) !== 0,
    () => false,
  );
}

/** Shows code at a line, from 0, without covering a conversation. */
export function codePlace(line?: number | null, preserveFocus = false) {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const holdsCode = ({ activeTab }: vscode.TabGroup) =>
    !(activeTab?.input instanceof vscode.TabInputWebview && /story/.test(activeTab.input.viewType));
  const group = [activeTabGroup, ...all].find(holdsCode);
  return {
    viewColumn: group?.viewColumn ?? vscode.ViewColumn.Beside,
    selection: typeof line === "number" ? new vscode.Range(line, 0, line, 0) : undefined,
    preserveFocus,
  };
}

/** Opens a remembered file, if it still exists inside the checkout. */
export async function openFile(
  server: Server,
  workspace: string | undefined,
  path: string,
  place = codePlace(),
): Promise<boolean> {
  const file = await fileUri(server, workspace, path);
  if (!file || !(await isFile(file))) return false;
  await vscode.commands.executeCommand("vscode.open", file, place);
  return true;
}
