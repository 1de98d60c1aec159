// The side views that list changes: the review of a branch, and the work log.
import * as vscode from "vscode";
import type { Target } from "../commands/context";
import type { Change, Lines } from "../server/protocol";
import type { Server } from "../server/server";
import { assistantName, counted, day, source } from "../text";
import { workspaceOf } from "../workspace";
import { type Row, row, Tree } from "./tree";

const OPEN_DAYS = 3;

export class ReviewView implements vscode.Disposable {
  private range?: string;
  private readonly tree: Tree;
  private readonly listeners: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.tree = new Tree("tokenmizer.review", server, (workspace) => this.roots(workspace));
    this.listeners = vscode.workspace.onDidSaveTextDocument(() => this.tree.refresh());
  }

  /** With no range: this branch and the uncommitted work. */
  async show(range?: string): Promise<void> {
    this.range = range;
    this.tree.refresh();
    await vscode.commands.executeCommand("tokenmizer.review.focus");
  }

  async chooseRange(): Promise<void> {
    const range = await vscode.window.showInputBox({
      prompt: "The commits to review, such as main..HEAD or HEAD~10..HEAD",
      value: this.range,
    });
    if (range !== undefined) await this.show(range.trim() || undefined);
  }

  async copy(): Promise<void> {
    const { text } = await this.server.ask("review", { range: this.range }, workspaceOf());
    await vscode.env.clipboard.writeText(text);
    void vscode.window.showInformationMessage("The review is on the clipboard.");
  }

  dispose(): void {
    vscode.Disposable.from(this.tree, this.listeners).dispose();
  }

  private async roots(workspace: string | undefined): Promise<Row[]> {
    const review = await this.server.ask("review", { range: this.range }, workspace);
    const { base, head, renamed, changes, unexplained } = review;
    const about = { workspace, revisions: { base, head, renamed } };
    this.tree.describe(`${this.range ?? "this branch"}, ${counted(changes.length, "change")}`);
    const rows = changeRows(changes, source, about);
    const others = firstLines(unexplained);
    if (others.length) {
      const description = counted(others.length, "file");
      const children = () => others.map((place) => fileRow({ ...about, ...place }));
      rows.push(row("Lines with no record", { id: "none", description, children }));
    }
    return rows;
  }
}

export function logView(server: Server): Tree {
  return new Tree("tokenmizer.log", server, async (workspace, tree) => {
    const limit = tree.limit();
    const { changes } = await server.ask("log", { limit: limit + 1 }, workspace);
    const days = grouped(changes.slice(0, limit), (change) => day(change.until));
    const rows = days.map(([label, ofDay], index) =>
      row(label, {
        id: label,
        description: counted(ofDay.length, "change"),
        children: () => changeRows(ofDay, (each) => assistantName(each.assistant), { workspace }),
        expanded: index < OPEN_DAYS,
      }),
    );
    return changes.length > limit ? [...rows, tree.more()] : rows;
  });
}

function grouped(changes: Change[], keyOf: (change: Change) => string): [string, Change[]][] {
  const groups = new Map<string, Change[]>();
  for (const change of changes) {
    const key = keyOf(change);
    groups.set(key, [...(groups.get(key) ?? []), change]);
  }
  return [...groups];
}

/** Changes that share a title go under one row, and are told apart by their requests. */
function changeRows(changes: Change[], describe: (change: Change) => string, about: Target): Row[] {
  return grouped(changes, (change) => change.title).map(([title, alike]) => {
    const rowOf = (change: Change, label: string) =>
      changeRow(change, label, describe(change), about);
    if (alike.length === 1) return rowOf(alike[0]!, title);
    return row(title, {
      id: `alike ${alike[0]!.id}`,
      description: counted(alike.length, "change"),
      icon: "git-commit",
      children: () => alike.map((each) => rowOf(each, each.request || each.reason || title)),
    });
  });
}

function changeRow(change: Change, label: string, description: string, about: Target): Row {
  const places = change.ranges?.length
    ? firstLines(change.ranges)
    : change.files.map((path) => ({ path }));
  const files = places.map((place) => ({ ...about, change, ...place }));
  const look = {
    id: change.id,
    description,
    icon: "git-commit",
    tooltip: [
      change.request && `Asked: ${change.request}`,
      change.reason && `Why: ${change.reason}`,
      `${source(change)} · ${counted(files.length, "file")}`,
    ],
    contextValue: "change",
    click: "openChange",
    children: files.length > 1 ? () => files.map(fileRow) : undefined,
  };
  return row(label, look, files[0] ?? { ...about, change });
}

function fileRow(target: Target & { path: string }): Row {
  const [, folder, name] = target.path.match(/^(?:(.*)\/)?(.*)$/s)!;
  return row(name!, { description: folder, icon: "diff", click: "openChange" }, target);
}

/** Each file once, at its first line, the file with the most lines first. */
function firstLines(ranges: Lines[]): { path: string; line: number }[] {
  const files = new Map<string, { path: string; line: number; size: number }>();
  for (const { path, start, end } of ranges) {
    const file = files.get(path) ?? { path, line: start, size: 0 };
    files.set(path, { ...file, size: file.size + end - start + 1 });
  }
  return [...files.values()].sort((a, b) => b.size - a.size);
}
