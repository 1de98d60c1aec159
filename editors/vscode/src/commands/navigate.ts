// From a memory to the code that it is about, or to the turn in which it was said.
import * as vscode from "vscode";
import type { MemoryNode, Origin } from "../server/protocol";
import { assistantName, day, iconOf, messageText, pickText, provenance } from "../text";
import type { Target } from "../views/memoryView";
import { codeEditor, openFile, workspaceOf } from "../workspace";
import type { Context } from "./context";

const MAX_ANSWERS = 30;
const TYPING_PAUSE_MS = 150;
const TURN_BUTTON = {
  iconPath: new vscode.ThemeIcon("comment-discussion"),
  tooltip: "Open the Conversation Turn",
};

type NodeItem = vscode.QuickPickItem & { node?: MemoryNode; id?: string };

export async function openTurn(
  { server, documents }: Context,
  { id, node, workspace = workspaceOf() }: Target & { id?: string },
): Promise<void> {
  // A quoted passage is no node, so only its event can find the turn.
  const about = node?.type === "passage" ? node.evidence[0]?.event : (node?.id ?? id);
  const { text } = await server.ask("turn", { id: about ?? "" }, workspace);
  await documents.showMarkdown("Conversation", text);
}

export async function open(context: Context, target: Target): Promise<void> {
  const { node, workspace } = target;
  const path = node?.files[0];
  if (!path || !(await openFile(context.server, workspace, path, node.line))) {
    await openTurn(context, target);
  }
}

function nodeItem(node: MemoryNode): NodeItem {
  return {
    node,
    label: `$(${iconOf(node)}) ${pickText(node.label)}`,
    description: pickText(provenance(node)),
    detail: pickText([node.rationale, node.files[0]].filter(Boolean).join(" · ")),
  };
}

function editItem({ request, reason, assistant, at, event }: Origin): NodeItem {
  return {
    id: event,
    label: `$(edit) ${pickText(request ?? "An edit")}`,
    description: pickText(`${assistantName(assistant)}, ${day(at)}`),
    detail: pickText(reason ?? ""),
  };
}

function section(label: string, items: NodeItem[]): NodeItem[] {
  return items.length ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items] : [];
}

function nodePicker(workspace: string | undefined): vscode.QuickPick<NodeItem> {
  const picker = vscode.window.createQuickPick<NodeItem>();
  const go = (command: string, item?: NodeItem) => {
    if (!item?.node) return;
    picker.hide();
    void vscode.commands.executeCommand(command, { node: item.node, workspace });
  };
  picker.onDidAccept(() => go("tokenmizer.ui.open", picker.selectedItems[0]));
  picker.onDidTriggerItemButton(({ item }) => go("tokenmizer.ui.openTurn", item));
  picker.onDidHide(() => picker.dispose());
  return picker;
}

export async function why({ server }: Context): Promise<void> {
  const workspace = workspaceOf();

  async function lookUp(query: string): Promise<NodeItem[]> {
    const newest = { types: ["decision"], statuses: ["active", "contested"] };
    const [asked, found] = await Promise.all([
      query ? server.ask("why", { query }, workspace) : undefined,
      server.ask("search", { ...(query ? { query } : newest), limit: MAX_ANSWERS }, workspace),
    ]);
    const answers = asked?.answers ?? [];
    const others = found.nodes.filter(({ id }) => !answers.some((answer) => answer.id === id));
    const items = [
      ...answers.map(nodeItem),
      ...section(query ? "other matches" : "newest decisions", others.map(nodeItem)),
    ];
    return items.length ? items : [{ label: "No record" }];
  }

  const first = await lookUp("");
  const picker = nodePicker(workspace);
  picker.title = "Why…";
  picker.placeholder = "A question, a name or a file, such as: why SQLite?";
  // The server has matched and ranked the items, so VS Code must neither filter nor sort them.
  Object.assign(picker, { sortByLabel: false });
  const show = (items: NodeItem[]) => {
    picker.items = items.map((item) => ({
      ...item,
      alwaysShow: true,
      buttons: item.node && [TURN_BUTTON],
    }));
    picker.busy = false;
  };
  let timer: NodeJS.Timeout | undefined;
  picker.onDidChangeValue((value) => {
    picker.busy = true;
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const items = await lookUp(value.trim()).catch((error: Error) => [
        { label: `$(error) ${pickText(error.message)}` },
      ]);
      if (picker.value === value) show(items);
    }, TYPING_PAUSE_MS);
  });
  picker.onDidHide(() => clearTimeout(timer));
  show(first);
  picker.show();
}

export async function whyHere(context: Context): Promise<void> {
  const editor = codeEditor();
  if (!editor) throw new Error("Open a file of the workspace first.");
  const [file, line] = [editor.document.uri, editor.selection.active.line];
  const workspace = workspaceOf(file);
  const { origin, text } = await context.server.ask("why", { uri: `${file}`, line }, workspace);
  if (origin) await openTurn(context, { id: origin.event, workspace });
  else await context.documents.showText("Why this line", text);
}

/** Run from the palette, from the Explorer with a URI, or from the code lens with `{uri}`. */
export async function fileDecisions(
  context: Context,
  given?: vscode.Uri | { uri: string },
): Promise<void> {
  const file =
    given && "uri" in given ? vscode.Uri.parse(given.uri) : (given ?? codeEditor()?.document.uri);
  if (!file) throw new Error("Open a file of the workspace first.");
  const workspace = workspaceOf(file);
  const found = await context.server.ask("file", { uri: `${file}` }, workspace);
  const items = [
    ...section("decisions", found.decisions.map(nodeItem)),
    ...section("open errors", found.errors.map(nodeItem)),
    ...section("edits", found.edits.map(editItem)),
  ];
  if (!items.length) {
    void vscode.window.showInformationMessage(messageText(found.text));
    return;
  }
  const picked = await vscode.window.showQuickPick(items, {
    title: `Decisions for ${found.path}`,
    placeHolder: "Choose one to see the conversation behind it",
    matchOnDetail: true,
  });
  if (picked) await openTurn(context, { ...picked, workspace });
}
