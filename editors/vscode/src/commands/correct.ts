// The commands by which the user adds to the memory, or puts it right.
import * as vscode from "vscode";
import { assistantName, messageText, pickText } from "../text";
import type { Target } from "../views/memoryView";
import { codeEditor, workspaceOf } from "../workspace";
import type { Context } from "./context";

/** Records a decision. Given a target, the new decision replaces it. */
export async function remember({ server }: Context, target: Target = {}): Promise<void> {
  const { node: old, workspace = workspaceOf() } = target;
  const editor = old ? undefined : codeEditor();
  const step = { title: "Record Decision", ignoreFocusOut: true };
  const text = await vscode.window.showInputBox({
    ...step,
    prompt: old ? messageText(`What replaces “${old.label}”?`) : "What was decided?",
    placeHolder: "SQLite for the session store",
  });
  if (!text?.trim()) return;
  const because = await vscode.window.showInputBox({ ...step, prompt: "Why? (optional)" });
  if (because === undefined) return;
  const choice = editor
    ? await vscode.window.showQuickPick(places(editor), { ...step, placeHolder: "It applies to…" })
    : { place: {} };
  if (!choice) return;
  const decision = { text, because: because.trim() || undefined, replaces: old?.id };
  const { label } = await server.ask("remember", { ...decision, ...choice.place }, workspace);
  void vscode.window.showInformationMessage(messageText(`Recorded: ${label}`));
}

function places({ document, selection }: vscode.TextEditor) {
  const [uri, line] = [document.uri.toString(), selection.active.line];
  const path = pickText(vscode.workspace.asRelativePath(document.uri));
  return [
    { label: "This file", description: path, place: { uri } },
    { label: "This line", description: `${path}:${line + 1}`, place: { uri, line } },
    { label: "The whole repository", place: {} },
  ];
}

export async function pin({ server }: Context, { node, workspace }: Target): Promise<void> {
  if (node) await server.ask("pin", { id: node.id, off: node.pinned }, workspace);
}

export async function resolve({ server }: Context, { node, workspace }: Target): Promise<void> {
  if (node) await server.ask("resolve", { id: node.id }, workspace);
}

export async function forget({ server }: Context, target: Target): Promise<void> {
  const { node, session, workspace } = target;
  const about = node ? { id: node.id } : session && { session: session.id };
  if (!about) return;
  const what = session ? `${assistantName(session.assistant)} session` : node?.type;
  const confirmed = await vscode.window.showWarningMessage(
    `Forget this ${what} for good?`,
    { modal: true, detail: messageText(node?.label ?? session?.title ?? "") },
    "Forget",
  );
  if (confirmed) await server.ask("forget", about, workspace);
}

export async function importTranscript({ server }: Context): Promise<void> {
  const workspace = workspaceOf();
  const files = await vscode.window.showOpenDialog({
    title: "Import Transcript",
    openLabel: "Import",
    canSelectMany: true,
  });
  if (!files?.length) return;
  const { text } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: "Importing…" },
    () => server.ask("ingest", { paths: files.map((file) => file.fsPath) }, workspace),
  );
  void vscode.window.showInformationMessage(messageText(text));
}
