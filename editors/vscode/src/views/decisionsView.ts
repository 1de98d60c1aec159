import * as vscode from "vscode";
import type { DecisionFilter } from "../server/protocol";
import type { Server } from "../server/server";
import { nodeRow, type Row, row, Tree } from "./tree";

const GROUPINGS = [
  { label: "Area", group: "area", description: "Folders of the project" },
  { label: "File", group: "file" },
  { label: "Change", group: "change", description: "The work that carried them out" },
  { label: "None", group: undefined, description: "One list, newest first" },
] as const;

const KINDS = [
  { label: "All current decisions", only: undefined },
  { label: "Inferred", only: "inferred", description: "Guesses, to confirm or retire" },
  { label: "Confirmed", only: "confirmed" },
  { label: "Gone", only: "gone", description: "Their code has been removed" },
  { label: "Past", only: "past", description: "Retired or replaced" },
] as const;

const GROUP_ICONS = { area: "folder", file: "file", change: "git-commit" };
/** The view is narrow, so a path shows its end first. */
const PATH_ENDS = { area: /^(.*)\/([^/]+\/[^/]+)$/, file: /^(.*)\/(.+)$/ };
/** Groups start open when this few decisions are left. */
const FEW = 25;

/** Every decision, filtered and grouped by the server. */
export class DecisionsView implements vscode.Disposable {
  private readonly tree: Tree;
  private filter: DecisionFilter;

  constructor(
    private readonly server: Server,
    private readonly saved: vscode.Memento,
  ) {
    this.filter = saved.get("grouping", { group: "area" });
    this.tree = new Tree("tokenmizer.memory", server, (workspace) => this.roots(workspace));
  }

  get selection(): readonly Row[] {
    return this.tree.view.selection;
  }

  async chooseGrouping(): Promise<void> {
    const picked = await vscode.window.showQuickPick(GROUPINGS, { title: "Group Decisions By" });
    if (!picked) return;
    this.apply({ group: picked.group });
    await this.saved.update("grouping", { group: picked.group });
  }

  /** Words are typed and a kind is chosen in one step. */
  chooseFilter(): void {
    const list = vscode.window.createQuickPick<vscode.QuickPickItem & DecisionFilter>();
    list.title = "Filter Decisions";
    list.placeholder = "Words of a decision, its reason or its file (optional)";
    list.value = this.filter.query ?? "";
    list.items = KINDS.map((kind) => ({ ...kind, alwaysShow: true }));
    Object.assign(list, { sortByLabel: false, matchOnLabel: false });
    list.onDidAccept(() => {
      this.apply({ query: list.value.trim() || undefined, only: list.selectedItems[0]?.only });
      list.hide();
    });
    list.onDidHide(() => list.dispose());
    list.show();
  }

  clearFilter(): void {
    this.apply({ query: undefined, only: undefined });
  }

  dispose(): void {
    this.tree.dispose();
  }

  private apply(change: DecisionFilter): void {
    const { query, only } = (this.filter = { ...this.filter, ...change });
    void vscode.commands.executeCommand("setContext", "tokenmizer.filtered", !!(query || only));
    void vscode.commands.executeCommand("tokenmizer.memory.focus");
    this.tree.refreshFromTop();
  }

  private async roots(workspace: string | undefined): Promise<Row[]> {
    const filter = this.filter;
    const { group, only, query } = filter;
    const { total, groups } = await this.server.ask(
      "decisions",
      { ...filter, limit: 0 },
      workspace,
    );
    const count = total.toLocaleString();
    this.tree.describe([count, only, query && `with “${query}”`].filter(Boolean).join(" "));
    if (!group || groups.length < 2) return this.page(workspace, filter);
    return groups.map(({ key, label, count }) => {
      const [, folder, name] = (group !== "change" && label.match(PATH_ENDS[group])) || [];
      return row(name ?? label, {
        id: `${group} ${key} ${total <= FEW}`,
        description: [count, folder].filter(Boolean).join(" · "),
        icon: GROUP_ICONS[group],
        children: () => this.page(workspace, filter, key),
        expanded: total <= FEW,
      });
    });
  }

  private async page(workspace: string | undefined, filter: DecisionFilter, within?: string) {
    const argument = { ...filter, within, limit: this.tree.limit(within) };
    const { nodes, total } = await this.server.ask("decisions", argument, workspace);
    const left = total - nodes.length;
    return nodes
      .map((node) => nodeRow(node, workspace))
      .concat(left ? this.tree.more(within, `${left.toLocaleString()} left`) : []);
  }
}
