// The commands that make text for the next assistant: resume blocks, checkpoints and compaction.
import * as vscode from "vscode";
import type { Level } from "../server/protocol";
import { counted, day, pickText } from "../text";
import { codeEditor, workspaceOf } from "../workspace";
import type { Context, Target } from "./context";

const TIERS: { level: Level; label: string; detail: string }[] = [
  { level: "standard", label: "Standard", detail: "Enough to carry on in a new session" },
  { level: "critical", label: "Critical", detail: "Only what must not be lost" },
  { level: "full", label: "Full", detail: "More decisions, reasons and files" },
];

const CHECKPOINT_REASONS: Record<string, string> = {
  request: "on request",
  compaction: "before compaction",
  context: "near the context limit",
};

export async function resume({ server, documents }: Context, target: Target = {}): Promise<void> {
  const { session, workspace = workspaceOf() } = target;
  const items = await Promise.all(
    TIERS.map(async (tier) => {
      const argument = { level: tier.level, session: session?.id };
      const { text, tokens, explanation } = await server.ask("resume", argument, workspace);
      return { ...tier, text, explanation, description: counted(tokens, "token") };
    }),
  );
  if (items.every((item) => !item.text)) {
    void vscode.window.showInformationMessage(items[0]?.explanation ?? "Nothing to resume.");
    return;
  }
  const tier = await vscode.window.showQuickPick(items, { title: "Resume" });
  if (!tier) return;
  await documents.showText(`Resume (${tier.level})`, tier.text);
  const message = `A resume block of ${tier.description}, to paste into any assistant.`;
  if (await vscode.window.showInformationMessage(message, "Copy")) await copyText(tier.text);
}

export async function checkpoint(context: Context, target: Target = {}): Promise<void> {
  const { session, workspace = workspaceOf() } = target;
  const { id, text } = await context.server.ask("checkpoint", { session: session?.id }, workspace);
  await context.documents.showText(`Checkpoint ${id}`, text);
}

export async function checkpoints(context: Context): Promise<void> {
  const workspace = workspaceOf();
  const { checkpoints = [] } = await context.server.ask("checkpoints", {}, workspace);
  if (!checkpoints.length) {
    const message = "There are no checkpoints yet.";
    if (await vscode.window.showInformationMessage(message, "Take One")) await checkpoint(context);
    return;
  }
  const picked = await vscode.window.showQuickPick(
    checkpoints.map(({ id, at, reason, session }) => ({
      id,
      label: day(at, { withTime: true }),
      description: pickText(
        `${CHECKPOINT_REASONS[reason] ?? reason} · session ${session.slice(0, 8)}`,
      ),
    })),
    { title: "Checkpoints", placeHolder: "Choose one to see what changed" },
  );
  if (!picked) return;
  const { text } = await context.server.ask("checkpoints", { id: picked.id }, workspace);
  await context.documents.showText(`Checkpoint ${picked.id}`, text);
}

/** Compacts the selection, or with none the whole document, into a read-only copy. */
export async function compact({ server, documents }: Context): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const output = editor?.document.getText(editor.selection.isEmpty ? undefined : editor.selection);
  if (!output?.trim()) throw new Error("Select the text to compact first.");
  const argument = { output, uri: codeEditor()?.document.uri.toString() };
  const { text, tokensBefore, tokensAfter } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Compacting" },
    () => server.ask("compact", argument, workspaceOf()),
  );
  const before = counted(tokensBefore, "token");
  if (tokensAfter >= tokensBefore) {
    void vscode.window.showInformationMessage(`Nothing can be safely cut from these ${before}.`);
    return;
  }
  await documents.showText("Compacted", text);
  const message = `Compacted ${before} to ${tokensAfter.toLocaleString()}.`;
  if (await vscode.window.showInformationMessage(message, "Copy")) await copyText(text);
}

export async function copy(_: Context, uri?: vscode.Uri): Promise<void> {
  const document = uri
    ? await vscode.workspace.openTextDocument(uri)
    : vscode.window.activeTextEditor?.document;
  if (document) await copyText(document.getText());
}

async function copyText(text: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  vscode.window.setStatusBarMessage("Copied to the clipboard", 4000);
}
