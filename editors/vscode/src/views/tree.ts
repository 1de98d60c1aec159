// What the side views share. Labels and tooltips are plain strings, never Markdown.
import * as vscode from "vscode";
import type { Target } from "../commands/context";
import type { MemoryNode } from "../server/protocol";
import type { Server } from "../server/server";
import { iconOf, isPast, provenance } from "../text";
import { currentFolder } from "../workspace";
import { keepFresh } from "./refresh";

const PAGE = 100;
const MARK_SCHEME = "tokenmizer-mark";
const FAINT = new vscode.ThemeColor("disabledForeground");

export type Row = Target & { item: vscode.TreeItem; children?: () => Row[] | Promise<Row[]> };

type Look = Pick<vscode.TreeItem, "id" | "description" | "contextValue" | "resourceUri"> & {
  icon?: string;
  tooltip?: (string | null | false | undefined)[];
  /** The command that a click runs on the row's target. */
  click?: string;
  children?: Row["children"];
  expanded?: boolean;
};

export function row(label: string, look: Look, target: Target = {}): Row {
  const { icon, tooltip = [], click, children, expanded, ...rest } = look;
  const { Expanded, Collapsed, None } = vscode.TreeItemCollapsibleState;
  const item: vscode.TreeItem = {
    ...rest,
    label,
    collapsibleState: children ? (expanded ? Expanded : Collapsed) : None,
    iconPath: icon ? new vscode.ThemeIcon(icon) : undefined,
    tooltip: [label, ...tooltip].filter(Boolean).join("\n"),
  };
  if (click) {
    const given = [{ ...target, keepFocus: true }];
    item.command = { title: "Open", command: `tokenmizer.ui.${click}`, arguments: given };
  }
  return { ...target, item, children };
}

export function nodeRow(node: MemoryNode, workspace: string | undefined): Row {
  const traits = [
    "node",
    node.type,
    isPast(node) ? "past" : "current",
    node.grade,
    node.pinned ? "pinned" : "unpinned",
    node.status === "active" || isPast(node) ? "settled" : "open",
  ];
  const mark = node.code === "gone" ? "gone" : node.grade === "inferred" && "inferred";
  const look = {
    id: node.id,
    description: provenance(node),
    icon: iconOf(node),
    tooltip: [node.rationale && `Why: ${node.rationale}`, node.files[0], provenance(node)].concat(
      node.codeNote,
    ),
    contextValue: traits.join(" "),
    resourceUri: mark ? vscode.Uri.from({ scheme: MARK_SCHEME, path: mark }) : undefined,
    click: "open",
  };
  return row(node.label, look, { node, workspace });
}

/** A long label pushes its description out of a narrow view, but a badge stays in sight. */
export function rowMarks(): vscode.Disposable {
  const marks: Record<string, vscode.FileDecoration> = {
    gone: { badge: "✕", tooltip: "Its code is gone", color: FAINT },
    inferred: { badge: "?", tooltip: "Inferred, not confirmed" },
  };
  return vscode.window.registerFileDecorationProvider({
    provideFileDecoration: ({ scheme, path }) => (scheme === MARK_SCHEME ? marks[path] : undefined),
  });
}

/** A side view of the current folder's memory, which follows its changes. */
export class Tree implements vscode.Disposable {
  readonly view: vscode.TreeView<Row>;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly limits = new Map<string, number>();
  private readonly parts: vscode.Disposable;
  private rewinds = false;

  constructor(
    private readonly id: string,
    server: Server,
    roots: (workspace: string | undefined, tree: Tree) => Promise<Row[]>,
  ) {
    const getChildren = async (parent?: Row) => {
      if (server.state !== "ready") return [];
      try {
        if (parent) return await parent.children!();
        this.view.message = undefined;
        const rewinds = this.rewinds;
        this.rewinds = false;
        const rows = await roots(currentFolder()?.uri.toString(), this);
        // A row can be revealed only once the view has been given it.
        if (rewinds && rows[0]) setTimeout(() => this.view.reveal(rows[0]!, { select: false }));
        return rows;
      } catch (error) {
        // The view does not wrap a long path unless it is given places to break.
        const message = (error as Error).message.replace(/[\\/]/g, "$&\u200b");
        this.view.message = server.state === "ready" ? message : undefined;
        return [];
      }
    };
    this.view = vscode.window.createTreeView<Row>(id, {
      canSelectMany: id === "tokenmizer.memory",
      treeDataProvider: {
        onDidChangeTreeData: this.changed.event,
        getChildren,
        // Only top rows are ever revealed.
        getParent: () => undefined,
        getTreeItem: ({ item }) => item,
      },
    });
    this.parts = vscode.Disposable.from(
      this.view,
      this.changed,
      keepFresh(server, () => this.refresh()),
      vscode.commands.registerCommand(`${id}.more`, (list: string) => {
        this.limits.set(list, 2 * this.limit(list));
        this.refresh();
      }),
    );
  }

  refresh(): void {
    this.changed.fire();
  }

  /** For a new list, which would otherwise open as far down as the last one was scrolled. */
  refreshFromTop(): void {
    this.rewinds = true;
    this.refresh();
  }

  /** Says something beside the title, with the folder's name if the window has several. */
  describe(text: string): void {
    const several = vscode.workspace.workspaceFolders?.length !== 1;
    this.view.description = [several && currentFolder()?.name, text].filter(Boolean).join(" · ");
  }

  /** How many rows of one of the view's lists to fetch. */
  limit(list = ""): number {
    return this.limits.get(list) ?? PAGE;
  }

  /** The row that fetches more of a list. */
  more(list = "", description?: string): Row {
    const more = row("Show more", { icon: "ellipsis", description });
    more.item.command = { title: "Show more", command: `${this.id}.more`, arguments: [list] };
    return more;
  }

  dispose(): void {
    this.parts.dispose();
  }
}
