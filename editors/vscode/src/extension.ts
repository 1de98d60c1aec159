import * as vscode from "vscode";
import type { Context, Target } from "./commands/context";
import * as correct from "./commands/correct";
import { checkpoint, checkpoints, compact, copy, resume } from "./commands/handOver";
import * as navigate from "./commands/navigate";
import { readSessions } from "./commands/read";
import { adopt, adoptable, connectAssistants, welcome } from "./commands/welcome";
import { forwardDiagnostics } from "./server/diagnostics";
import { Server, Unavailable } from "./server/server";
import { messageText } from "./text";
import { Annotations } from "./views/annotations";
import { badges } from "./views/badges";
import { logView, ReviewView } from "./views/changeViews";
import { DecisionsView } from "./views/decisionsView";
import { openChange, revisions } from "./views/diffs";
import { Documents } from "./views/documents";
import { showGraph } from "./views/graphPanel";
import { statusBar } from "./views/statusBar";
import { StoryPanel } from "./views/storyPanel";
import { rowMarks } from "./views/tree";
import { openWorkView, sessionsView } from "./views/workViews";
import { codeEditor, workspaceOf } from "./workspace";

/** A view passes the row that was clicked and then, if there are several, all that are selected. */
type Handler = (context: Context, argument: never, selected?: Target[]) => unknown;

let running: Server | undefined;

export function activate(extension: vscode.ExtensionContext) {
  const { subscriptions, workspaceState } = extension;
  const { executeCommand } = vscode.commands;
  const media = vscode.Uri.joinPath(extension.extensionUri, "media");
  const server = (running = new Server(extension));
  const documents = new Documents();
  const story = new StoryPanel(server, media);
  const annotations = new Annotations(server);
  const decisions = new DecisionsView(server, workspaceState);
  const review = new ReviewView(server);
  const sessions = sessionsView(server, adoptable);

  const marking =
    (verb: "confirm" | "retire"): Handler =>
    (context, target: Target | undefined, selected) =>
      correct.mark(context, verb, selected ?? (target ? [target] : [...decisions.selection]));

  // These are `tokenmizer.ui.NAME`, as the language client registers the server's own commands.
  const handlers: Record<string, Handler> = {
    why: navigate.why,
    whyHere: navigate.whyHere,
    fileDecisions: navigate.fileDecisions,
    open: navigate.open,
    openTurn: navigate.openTurn,
    openSession: navigate.openSession,
    reopen: navigate.reopen,
    openChange,
    toggleLineNote: () => annotations.toggleNote(),
    annotateFile: () => {
      const editor = codeEditor();
      if (!editor) throw new Error("Open a file of the workspace first.");
      return annotations.toggleFile(editor.document);
    },
    review: () => review.show(),
    reviewRange: () => review.chooseRange(),
    copyReview: () => review.copy(),
    log: () => executeCommand("tokenmizer.log.focus"),
    filter: () => decisions.chooseFilter(),
    clearFilter: () => decisions.clearFilter(),
    group: () => decisions.chooseGrouping(),
    resume,
    checkpoint,
    checkpoints,
    compact,
    copy,
    // The view's toolbar passes the focused row, which a new decision must not replace.
    remember: (context) => correct.remember(context),
    replace: correct.remember,
    confirm: marking("confirm"),
    retire: marking("retire"),
    undo: correct.undo,
    reinstate: correct.reinstate,
    pin: correct.pin,
    unpin: correct.pin,
    resolve: correct.resolve,
    forget: correct.forget,
    import: correct.importTranscript,
    read: readSessions,
    adopt: async (context, target) => {
      await adopt(context, target);
      sessions.refresh();
    },
    connectAssistants,
    walkthrough: async () => {
      // Until its welcome page has been opened once, VS Code knows no extension's walkthrough.
      await executeCommand("workbench.action.openWalkthrough");
      await executeCommand("workbench.action.openWalkthrough", `${extension.extension.id}#tour`);
    },
    showGraph: () => showGraph(server, workspaceOf()),
    status: async () => {
      await documents.showText("Status", (await server.ask("status", {}, workspaceOf())).text);
    },
    install: () => server.install(),
    installHelp: () =>
      executeCommand("markdown.showPreview", vscode.Uri.joinPath(media, "install.md")),
    restart: () => server.restart(),
    showLog: () => server.log.show(),
  };

  for (const [name, handler] of Object.entries(handlers)) {
    const run = async (argument: unknown, selected: unknown) => {
      try {
        const several = Array.isArray(selected) && selected.length ? selected : undefined;
        await handler({ server, documents, story }, (argument ?? undefined) as never, several);
      } catch (error) {
        if (error instanceof Unavailable) void server.explain();
        else void vscode.window.showErrorMessage(messageText((error as Error).message));
      }
    };
    subscriptions.push(vscode.commands.registerCommand(`tokenmizer.ui.${name}`, run));
  }
  subscriptions.push(server, documents, story, annotations, decisions, review, sessions);
  subscriptions.push(logView(server), openWorkView(server), rowMarks(), revisions(server));
  subscriptions.push(forwardDiagnostics(server), statusBar(server), badges(server));
  subscriptions.push(welcome(server, workspaceState, () => sessions.refresh()));
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
