// The note at the end of the current line, and a whole file annotated by change.
import * as vscode from "vscode";
import type { Commands } from "../server/protocol";
import type { Server } from "../server/server";
import { SECTION } from "../server/settings";
import { clip, day, source } from "../text";
import { workspaceOf } from "../workspace";

type Blame = Commands["blame"]["result"];

const PAUSE_MS = 200;
const NOTE_CHARS = 72;
const MARGIN_CHARS = 40;
// `charts.orange` is translucent, and too faint for text.
const COLOURS = [
  "charts.blue",
  "charts.yellow",
  "charts.green",
  "charts.purple",
  "terminal.ansiCyan",
  "charts.red",
];
const FAINT = new vscode.ThemeColor("editorCodeLens.foreground");

export class Annotations implements vscode.Disposable {
  private readonly note = vscode.window.createTextEditorDecorationType({
    after: { color: FAINT, margin: "0 0 0 3em", fontStyle: "italic" },
    rangeBehavior: vscode.DecorationRangeBehavior.OpenOpen,
  });
  private readonly margin = vscode.window.createTextEditorDecorationType({
    before: { width: `${MARGIN_CHARS + 2}ch`, height: "100%", margin: "0 1ch -1px 0" },
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedOpen,
  });
  private readonly annotated = new WeakSet<vscode.TextDocument>();
  private blames = new WeakMap<vscode.TextDocument, { version: number; blame: Promise<Blame> }>();
  private readonly drawn = new WeakMap<vscode.TextEditor, Blame | undefined>();
  private timer?: NodeJS.Timeout;
  private readonly listeners: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.listeners = vscode.Disposable.from(
      server.onDidChange(() => {
        this.blames = new WeakMap();
        this.schedule();
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => this.schedule()),
      vscode.window.onDidChangeActiveTextEditor(() => this.schedule()),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor.document.uri.scheme !== "file") return;
        textEditor.setDecorations(this.note, []);
        this.schedule();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === "file") this.schedule();
      }),
    );
  }

  async toggleNote(): Promise<void> {
    const settings = vscode.workspace.getConfiguration(SECTION);
    const forUser = settings.inspect("lineNote")?.workspaceValue === undefined;
    await settings.update("lineNote", !settings.get("lineNote"), forUser);
  }

  async toggleFile(document: vscode.TextDocument): Promise<void> {
    if (!this.annotated.delete(document)) {
      if (!(await this.blame(document)).ranges.length) {
        const message = "No line of this file is known to have been written by an assistant.";
        return void vscode.window.showInformationMessage(message);
      }
      this.annotated.add(document);
    }
    this.schedule();
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(this.listeners, this.note, this.margin).dispose();
  }

  private schedule(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      for (const editor of vscode.window.visibleTextEditors) void this.draw(editor);
    }, PAUSE_MS);
  }

  private blame(document: vscode.TextDocument): Promise<Blame> {
    const { uri, version } = document;
    if (this.blames.get(document)?.version !== version) {
      const blame = this.server.ask("blame", { uri: `${uri}` }, workspaceOf(uri));
      this.blames.set(document, { version, blame });
    }
    return this.blames.get(document)!.blame;
  }

  private async draw(editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const { uri, version } = document;
    if (uri.scheme !== "file" || !vscode.workspace.getWorkspaceFolder(uri)) return;
    const whole = this.annotated.has(document);
    const noted =
      !whole &&
      editor === vscode.window.activeTextEditor &&
      vscode.workspace.getConfiguration(SECTION).get("lineNote");
    const wanted = (whole || noted) && this.server.state === "ready";
    // A file that the server refuses, as excluded or too large, simply has no notes.
    const blame = wanted ? await this.blame(document).catch(() => undefined) : undefined;
    if (document.version !== version) return;
    editor.setDecorations(this.note, blame && noted ? lineNote(editor, blame) : []);
    const inMargin = whole ? blame : undefined;
    if (this.drawn.get(editor) !== inMargin) {
      this.drawn.set(editor, inMargin);
      editor.setDecorations(this.margin, inMargin ? margin(document, inMargin) : []);
    }
  }
}

function lineNote(editor: vscode.TextEditor, blame: Blame): vscode.DecorationOptions[] {
  const { lineNumber, range, isEmptyOrWhitespace } = editor.document.lineAt(
    editor.selection.active,
  );
  const found = blame.ranges.find(({ start, end }) => start <= lineNumber && lineNumber <= end);
  const change = blame.changes.find(({ id }) => id === found?.change);
  if (!change || isEmptyOrWhitespace) return [];
  const contentText = `${clip(change.title, NOTE_CHARS)} · ${source(change)}`;
  const end = new vscode.Range(range.end, range.end);
  return [{ range: end, renderOptions: { after: { contentText } } }];
}

/** Each change has a colour, and its title on the first line of each run of its lines. */
function margin(document: vscode.TextDocument, blame: Blame): vscode.DecorationOptions[] {
  const cells: vscode.ThemableDecorationAttachmentRenderOptions[] = [];
  const numbers = new Map(blame.changes.map(({ id }, number) => [id, number]));
  let above: { end: number; change: string } | undefined;
  for (const range of blame.ranges) {
    const number = numbers.get(range.change)!;
    const change = blame.changes[number]!;
    const color = new vscode.ThemeColor(COLOURS[number % COLOURS.length]!);
    for (let line = range.start; line <= range.end; line++)
      cells[line] = { contentText: "▎", color };
    // A short gap, such as a blank line, does not start a new run.
    if (above?.change !== range.change || range.start - above.end > 3) {
      const text = clip(`${day(change.at)} ${change.title}`, MARGIN_CHARS);
      cells[range.start] = { contentText: `▎${text}`, color };
    }
    above = range;
  }
  return Array.from({ length: document.lineCount }, (_, line) => ({
    range: new vscode.Range(line, 0, line, 0),
    renderOptions: { before: cells[line] ?? { contentText: "\u00a0" } },
  }));
}
