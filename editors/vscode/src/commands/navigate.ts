// From a memory to the code that it is about, or to the turn in which it was said.
import * as vscode from "vscode";
import type { Change, MemoryNode, Origin } from "../server/protocol";
import { iconOf, isPast, messageText, pickText, provenance, source } from "../text";
import { codeEditor, codePlace, openFile, workspaceOf } from "../workspace";
import type { Context, Target } from "./context";

const MAX_ANSWERS = 30;
const TYPING_PAUSE_MS = 150;

type Item = vscode.QuickPickItem & { target?: Target };

function button(command: string, icon: string, tooltip: string) {
  return { command: `tokenmizer.ui.${command}`, iconPath: new vscode.ThemeIcon(icon), tooltip };
}

const CONFIRM = button("confirm", "check", "Confirm");
const RETIRE = button("retire", "archive", "Retire");
const FORGET = button("forget", "trash", "Forget…");
const TURN = button("openTurn", "comment-discussion", "Open the Conversation Turn");

export async function openTurn({ story }: Context, target: Target): Promise<void> {
  const { node, change, workspace = workspaceOf() } = target;
  // A quoted passage is no node, so only its event can find the turn.
  const id = node?.type === "passage" ? node.evidence[0]?.event : (node ?? change ?? target).id;
  await story.show({ kind: "turn", id: id ?? "", workspace });
}

export async function openSession({ story }: Context, target: Target): Promise<void> {
  const { session, change, workspace = workspaceOf() } = target;
  const id = session?.id ?? change?.session ?? target.id;
  await story.show({ kind: "session", id: id ?? "", workspace });
}

/** Types the command into a new terminal. The user starts the assistant, by pressing Enter. */
export async function reopen({ server }: Context, target: Target): Promise<void> {
  const { session, workspace } = target;
  const { reopen } = await server.ask("session", { id: session?.id ?? target.id ?? "" }, workspace);
  if (!reopen) throw new Error("This assistant has no command that reopens a session.");
  const terminal = vscode.window.createTerminal({ cwd: workspace && vscode.Uri.parse(workspace) });
  terminal.show();
  terminal.sendText(reopen, false);
}

/** Opens a node's code, or its turn if it has none today. */
export async function open(context: Context, target: Target): Promise<void> {
  const { node, workspace, keepFocus } = target;
  const path = node?.code === "gone" || node?.code === "elsewhere" ? undefined : node?.files[0];
  const place = codePlace(node?.line, keepFocus);
  if (!path || !(await openFile(context.server, workspace, path, place))) {
    await openTurn(context, target);
  }
}

function nodeItem(node: MemoryNode): Item {
  const standing = node.type === "decision" && !isPast(node);
  return {
    target: { node },
    label: `$(${iconOf(node)}) ${pickText(node.label)}`,
    description: pickText(provenance(node)),
    detail: pickText([node.rationale, node.files[0]].filter(Boolean).join(" · ")),
    buttons: [
      ...(standing && node.grade === "inferred" ? [CONFIRM] : []),
      ...(standing ? [RETIRE] : []),
      FORGET,
      TURN,
    ],
  };
}

function changeItem(change: Change): Item {
  return {
    target: { change },
    label: `$(git-commit) ${pickText(change.title)}`,
    description: pickText(source(change)),
    detail: pickText(change.reason ?? change.request ?? ""),
    buttons: [TURN],
  };
}

function editItem(edit: Origin): Item {
  return {
    target: { id: edit.event },
    label: `$(edit) ${pickText(edit.title || edit.request || "An edit")}`,
    description: pickText(source(edit)),
    detail: pickText(edit.reason ?? ""),
  };
}

function section(label: string, items: Item[]): Item[] {
  return items.length ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items] : [];
}

/** A picker whose rows open their code and have the side view's actions as buttons. */
function picker(workspace: string | undefined, reload: () => Promise<void>) {
  const list = vscode.window.createQuickPick<Item>();
  const run = (command: string, { target }: Item) =>
    vscode.commands.executeCommand(command, { ...target, workspace });
  list.onDidTriggerItemButton(async ({ item, button }) => {
    const staysOpen = button === CONFIRM || button === RETIRE;
    if (!staysOpen) list.hide();
    await run((button as typeof TURN).command, item);
    if (staysOpen) await reload();
  });
  list.onDidHide(() => list.dispose());
  list.keepScrollPosition = true;
  const accept = (item?: Item) => {
    if (!item?.target) return;
    list.hide();
    void run(item.target.change ? "tokenmizer.ui.openChange" : "tokenmizer.ui.open", item);
  };
  return { list, accept };
}

export async function why({ server }: Context): Promise<void> {
  const workspace = workspaceOf();

  async function lookUp(query: string): Promise<Item[]> {
    const [asked, found] = await Promise.all([
      query ? server.ask("why", { query }, workspace) : undefined,
      query
        ? server.ask("search", { query, limit: MAX_ANSWERS }, workspace)
        : server.ask("decisions", { limit: MAX_ANSWERS }, workspace),
    ]);
    const answers = asked?.answers ?? [];
    const others = found.nodes.filter(({ id }) => !answers.some((answer) => answer.id === id));
    const items = [
      ...answers.map(nodeItem),
      ...section("changes", (asked?.changes ?? []).map(changeItem)),
      ...section(query ? "other matches" : "newest decisions", others.map(nodeItem)),
    ];
    return items.length ? items : [{ label: "No record" }];
  }

  let shownFor = "";
  let timer: NodeJS.Timeout | undefined;

  function show(value: string, items: Item[]): void {
    shownFor = value;
    list.items = items.map((item) => ({ ...item, alwaysShow: true }));
    list.busy = false;
  }

  async function reload(): Promise<void> {
    clearTimeout(timer);
    const value = list.value;
    const items = await lookUp(value.trim()).catch((error: Error) => [
      { label: `$(error) ${pickText(error.message)}` },
    ]);
    if (list.value === value) show(value, items);
  }

  const first = await lookUp("");
  const { list, accept } = picker(workspace, reload);
  list.title = "Why…";
  list.placeholder = "A question, a name, a file or a commit, such as: why SQLite?";
  // The server has matched and ranked the items, so VS Code must neither filter nor sort them.
  Object.assign(list, { sortByLabel: false });
  list.onDidChangeValue(() => {
    list.busy = true;
    clearTimeout(timer);
    timer = setTimeout(reload, TYPING_PAUSE_MS);
  });
  list.onDidAccept(async () => {
    if (shownFor === list.value) return accept(list.selectedItems[0]);
    // The rows on show answer an earlier question, so Enter waits for this one's first answer.
    await reload();
    if (shownFor === list.value) accept(list.items.find((item) => item.target));
  });
  list.onDidHide(() => clearTimeout(timer));
  show("", first);
  list.show();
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

  async function lookUp() {
    const found = await context.server.ask("file", { uri: `${file}` }, workspace);
    const items = [
      ...section("decisions", found.decisions.map(nodeItem)),
      ...section("open errors", found.errors.map(nodeItem)),
      ...section("edits", found.edits.map(editItem)),
    ];
    return { ...found, items };
  }

  const { items, path, text } = await lookUp();
  if (!items.length) return void vscode.window.showInformationMessage(messageText(text));
  const { list, accept } = picker(workspace, async () => {
    list.items = (await lookUp()).items;
  });
  Object.assign(list, { items, title: `Decisions for ${path}`, matchOnDetail: true });
  list.onDidAccept(() => accept(list.selectedItems[0]));
  list.show();
}
