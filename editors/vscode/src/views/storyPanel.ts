import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Change } from "../server/protocol";
import type { Server } from "../server/server";
import { clip, provenance, source } from "../text";

const VIEW_TYPE = "tokenmizer.story";
const MAX_TITLE = 40;

/** All that VS Code saves of the panel. The text is asked for again after a reload. */
export interface Address {
  kind: "turn" | "session" | "change";
  id: string;
  workspace: string | undefined;
}

/** A label, and the command that it runs on an id. With no id it is greyed out. */
type Action = [label: string, command: string, id: string | null | undefined];

interface Page {
  title: string;
  html: string;
  actions: Action[];
}

/** The window's one panel for a turn, a whole session or a change. */
export class StoryPanel implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private shown?: Address & Page;
  private asked?: Address;
  private readonly serializer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
    deserializeWebviewPanel: async (panel, address: Address) => {
      if (this.panel) return void panel.dispose();
      this.adopt(panel);
      await this.page(address).then(
        (page) => this.fill(address, page),
        () => panel.dispose(),
      );
    },
  });

  constructor(
    private readonly server: Server,
    private readonly media: vscode.Uri,
  ) {}

  async show(address: Address, change?: Change): Promise<void> {
    this.asked = address;
    const page = await this.page(address, change);
    if (this.asked !== address) return;
    if (this.panel) {
      this.panel.reveal(undefined, true);
    } else {
      const { Active, Beside } = vscode.ViewColumn;
      const viewColumn = vscode.window.tabGroups.activeTabGroup.activeTab ? Beside : Active;
      const splits = viewColumn === Beside && vscode.window.tabGroups.all.length === 1;
      const place = { viewColumn, preserveFocus: true };
      this.adopt(
        vscode.window.createWebviewPanel(VIEW_TYPE, "", place, { enableFindWidget: true }),
      );
      // A diff needs more room than its story does.
      const layout = { orientation: 0, groups: [{ size: 0.62 }, { size: 0.38 }] };
      if (splits) void vscode.commands.executeCommand("vscode.setEditorLayout", layout);
    }
    this.fill(address, page);
  }

  close(): void {
    this.panel?.dispose();
  }

  dispose(): void {
    this.serializer.dispose();
  }

  private adopt(panel: vscode.WebviewPanel): void {
    this.panel = panel;
    panel.webview.options = { enableScripts: true, localResourceRoots: [this.media] };
    panel.onDidDispose(() => (this.panel = this.shown = undefined));
    panel.webview.onDidReceiveMessage((index: number) => {
      const [, command, id] = this.shown?.actions[index] ?? [];
      const workspace = this.shown?.workspace;
      if (id) void vscode.commands.executeCommand(`tokenmizer.ui.${command}`, { id, workspace });
    });
  }

  private async page({ kind, id, workspace }: Address, given?: Change): Promise<Page> {
    if (kind === "turn") {
      const { title, text, session, previous, next } = await this.server.ask(
        kind,
        { id },
        workspace,
      );
      const actions: Action[] = [
        ["← Previous turn", "openTurn", previous],
        ["Next turn →", "openTurn", next],
        ["Whole session", "openSession", session],
        ["Reopen in the assistant", "reopen", session],
      ];
      return { title, html: await rendered(text), actions };
    }
    if (kind === "session") {
      const { title, text, reopen, turns } = await this.server.ask(kind, { id }, workspace);
      const actions: Action[] = [
        ["Turn by turn", "openTurn", turns[0]?.id],
        ["Reopen in the assistant", "reopen", reopen && id],
      ];
      return { title, html: await rendered(text), actions };
    }
    const change = given ?? (await this.server.ask("why", { query: id }, workspace)).changes[0]!;
    const actions: Action[] = [
      ["Conversation", "openTurn", id],
      ["Whole session", "openSession", change.session],
    ];
    return { title: change.title, html: changeHtml(change), actions };
  }

  private fill(address: Address, page: Page): void {
    if (!this.panel) return;
    this.shown = { ...address, ...page };
    const { webview } = this.panel;
    const file = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.media, name));
    const nonce = randomUUID();
    const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'`;
    const buttons = page.actions.map(
      ([label, , id], index) =>
        `<button value="${index}" ${id ? "" : "disabled"}>${label}</button>`,
    );
    this.panel.title = clip(page.title, MAX_TITLE);
    webview.html = `<!doctype html>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <link rel="stylesheet" href="${file("story.css")}">
      <nav data-address="${escaped(JSON.stringify(address))}">${buttons.join("")}</nav>
      <main>${page.html}</main>
      <script nonce="${nonce}" src="${file("story.js")}"></script>`;
  }
}

/** The server has escaped the remembered text in its Markdown. */
async function rendered(markdown: string): Promise<string> {
  const html = await vscode.commands.executeCommand<string>("markdown.api.render", markdown);
  // The renderer makes a link of anything that looks like an address.
  return html.replace(/<\/?a\b[^>]*>/g, "");
}

function changeHtml(change: Change): string {
  const part = (heading: string, html: string | null) => (html ? `<h2>${heading}</h2>${html}` : "");
  const quoted = (text: string | null) => text && `<blockquote>${escaped(text)}</blockquote>`;
  const decisions = change.decisions.map((node) => {
    const reason = node.rationale ? `<br>${escaped(node.rationale)}` : "";
    const note = `<br><small>${escaped(provenance(node))}</small>`;
    return `<p><strong>${escaped(node.label)}</strong>${reason}${note}</p>`;
  });
  const facts = [source(change), ...change.commits.slice(0, 3).map((hash) => hash.slice(0, 7))];
  return [
    `<h1>${escaped(change.title)}</h1><p>${escaped(facts.join(" · "))}</p>`,
    part("Asked", quoted(change.request)),
    part("Why", quoted(change.reason)),
    part("Decided", decisions.join("")),
    part("Files", change.files.map((path) => `<div>${escaped(path)}</div>`).join("")),
  ].join("");
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
