// The commands by which the user adds to the memory, or puts it right.
import * as vscode from "vscode";
import { counted, messageText, pickText } from "../text";
import { codeEditor, workspaceOf } from "../workspace";
import type { Context, Target } from "./context";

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
  const said = await server.ask("remember", { ...decision, ...choice.place }, workspace);
  const recorded = `Recorded: ${said.label}`;
  const ids = said.replaces.filter((id) => id !== old?.id);
  if (!ids.length) return void vscode.window.showInformationMessage(messageText(recorded));
  const names = ids.map(async (id) => {
    const [node] = (await server.ask("why", { query: id }, workspace)).answers;
    return `“${node?.label ?? id}”${node?.files[0] ? ` in ${node.files[0]}` : ""}`;
  });
  const message = `${recorded}. It replaces ${(await Promise.all(names)).join(", ")}.`;
  if (await vscode.window.showWarningMessage(messageText(message), "Keep Both")) {
    await server.ask("confirm", { ids }, workspace);
  }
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

type Mark = { verb: "confirm" | "retire"; ids: string[]; workspace: string | undefined };

const marks: Mark[] = [];

/** Confirms or retires the targets, all of which are in one workspace. */
export async function mark(context: Context, verb: Mark["verb"], targets: Target[]): Promise<void> {
  const nodes = targets.flatMap(({ node }) => (node?.type === "decision" ? [node] : []));
  if (!nodes.length) throw new Error("Select one or more decisions first.");
  const workspace = targets[0]?.workspace;
  const ids = nodes.map(({ id }) => id);
  const { changed, text } = await context.server.ask(verb, { ids }, workspace);
  if (!changed.length) return void vscode.window.showInformationMessage(messageText(text));
  const done = { verb, ids: ids.filter((id) => changed.includes(id)), workspace };
  marks.push(done);
  const what = nodes.length > 1 ? counted(done.ids.length, "decision") : `“${nodes[0]!.label}”`;
  const message = messageText(`${verb === "confirm" ? "Confirmed" : "Retired"} ${what}.`);
  void vscode.window
    .showInformationMessage(message, "Undo")
    .then((choice) => choice && vscode.commands.executeCommand("tokenmizer.ui.undo", done));
}

/** Takes back one confirming or retiring: the given one, or else the last. */
export async function undo({ server }: Context, given?: object): Promise<void> {
  const done = given && "verb" in given ? marks.find((one) => one === given) : marks.at(-1);
  if (!done) return void vscode.window.setStatusBarMessage("Nothing to undo", 4000);
  await server.ask(done.verb, { ids: done.ids, undo: true }, done.workspace);
  marks.splice(marks.indexOf(done), 1);
  const message = `Undid the ${done.verb === "confirm" ? "confirming" : "retiring"}`;
  vscode.window.setStatusBarMessage(`${message} of ${counted(done.ids.length, "decision")}`, 4000);
}

export async function reinstate({ server }: Context, { node, workspace }: Target): Promise<void> {
  if (!node) return;
  const ids = [node.id];
  // Confirming is what brings back a decision that another one replaced.
  const { changed } = await server.ask("retire", { ids, undo: true }, workspace);
  if (!changed.length) await server.ask("confirm", { ids }, workspace);
}

export async function forget({ server, story }: Context, target: Target): Promise<void> {
  const { node, session, workspace } = target;
  const about = session ? { session: session.id } : { id: node?.id ?? target.id };
  const { text } = await server.ask("forget", { ...about, dryRun: true }, workspace);
  const confirmed = await vscode.window.showWarningMessage(
    "Forget this for good? It cannot be undone.",
    { modal: true, detail: messageText(text) },
    "Forget",
  );
  if (!confirmed) return;
  await server.ask("forget", about, workspace);
  story.close();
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
