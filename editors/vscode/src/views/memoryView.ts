import * as vscode from "vscode";
import type { MemoryNode, Session } from "../server/protocol";
import type { Server } from "../server/server";
import { assistantName, counted, day, iconOf, provenance } from "../text";
import { currentFolder } from "../workspace";
import { keepFresh } from "./refresh";

const MAX_ROWS = 100;

/** What a command is about. A row of the view is one, and so is the argument of a hover's link. */
export interface Target {
  workspace?: string;
  node?: MemoryNode;
  session?: Session;
}

type Row = Target & { item: vscode.TreeItem; children?: Row[] };

/** The side view: decisions, open tasks, open errors and sessions. */
export function memoryView(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();

  async function getChildren(parent?: Row): Promise<Row[]> {
    if (parent) return parent.children ?? [];
    const folder = currentFolder();
    view.description = vscode.workspace.workspaceFolders?.length === 1 ? undefined : folder?.name;
    try {
      const rows = server.state === "ready" ? await groups(server, folder?.uri.toString()) : [];
      view.message = undefined;
      return rows;
    } catch (error) {
      // The view does not wrap a long path unless it is given places to break.
      const message = (error as Error).message.replace(/[\\/]/g, "$&\u200b");
      view.message = server.state === "ready" ? message : undefined;
      return [];
    }
  }

  const view = vscode.window.createTreeView<Row>("tokenmizer.memory", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren,
      getTreeItem: (row) => row.item,
    },
  });
  return vscode.Disposable.from(
    view,
    changed,
    keepFresh(server, () => changed.fire()),
  );
}

async function groups(server: Server, workspace: string | undefined): Promise<Row[]> {
  const limit = MAX_ROWS + 1;
  const newest = (type: string, statuses: string[]) =>
    server.ask("search", { types: [type], statuses, limit }, workspace);
  const [decisions, tasks, errors, sessions] = await Promise.all([
    newest("decision", ["active", "contested"]),
    newest("task", ["in_progress", "pending"]),
    server.ask("errors", {}, workspace),
    server.ask("sessions", { limit }, workspace),
  ]);
  const nodeRows = (nodes: MemoryNode[]) =>
    nodes.sort((a, b) => +b.pinned - +a.pinned).map((node) => nodeRow(node, workspace));
  const rows = [
    group("Decisions", nodeRows(decisions.nodes)),
    group("Open Tasks", nodeRows(tasks.nodes)),
    group("Open Errors", nodeRows(errors.errors)),
    group(
      "Sessions",
      sessions.sessions.map((session) => sessionRow(session, workspace)),
    ),
  ];
  return rows.filter((row) => row.children?.length);
}

function group(label: string, rows: Row[]): Row {
  const item = new vscode.TreeItem(label, vscode.TreeItemCollapsibleState.Expanded);
  item.id = label;
  item.description = rows.length > MAX_ROWS ? `the newest ${MAX_ROWS}` : `${rows.length}`;
  return { item, children: rows.slice(0, MAX_ROWS) };
}

// Tooltips here are plain strings, in which VS Code reads no Markdown.
function nodeRow(node: MemoryNode, workspace: string | undefined): Row {
  const item = new vscode.TreeItem(node.label);
  item.id = node.id;
  item.description = provenance(node);
  item.iconPath = new vscode.ThemeIcon(iconOf(node));
  item.tooltip = [node.label, node.rationale && `Why: ${node.rationale}`, node.files[0]]
    .concat(provenance(node))
    .filter(Boolean)
    .join("\n");
  item.contextValue = [
    "node",
    node.type,
    node.pinned ? "pinned" : "unpinned",
    node.status === "active" ? "settled" : "open",
  ].join(" ");
  item.command = { title: "Open", command: "tokenmizer.ui.open", arguments: [{ node, workspace }] };
  return { item, node, workspace };
}

function sessionRow(session: Session, workspace: string | undefined): Row {
  const assistant = assistantName(session.assistant);
  const item = new vscode.TreeItem(session.title || assistant);
  item.id = `${session.assistant} ${session.id}`;
  item.description = `${assistant}, ${day(session.updatedAt)}`;
  item.iconPath = new vscode.ThemeIcon("comment-discussion");
  item.tooltip = [session.title, item.description, session.branch, counted(session.turns, "turn")]
    .filter(Boolean)
    .join("\n");
  item.contextValue = "session";
  return { item, session, workspace };
}
