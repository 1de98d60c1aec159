import * as vscode from "vscode";
import type { Context } from "./commands/context";
import { forget, importTranscript, pin, remember, resolve } from "./commands/correct";
import { checkpoint, checkpoints, compact, copy, resume } from "./commands/handOver";
import { fileDecisions, open, openTurn, why, whyHere } from "./commands/navigate";
import { forwardDiagnostics } from "./server/diagnostics";
import { Server, Unavailable } from "./server/server";
import { messageText } from "./text";
import { badges } from "./views/badges";
import { Documents } from "./views/documents";
import { showGraph } from "./views/graphPanel";
import { memoryView, type Target } from "./views/memoryView";
import { statusBar } from "./views/statusBar";
import { workspaceOf } from "./workspace";

type Handler = (context: Context, argument: never) => unknown;

let running: Server | undefined;

export function activate({ extension, extensionUri, subscriptions }: vscode.ExtensionContext) {
  const server = (running = new Server(extension));
  const documents = new Documents();
  const installHelp = vscode.Uri.joinPath(extensionUri, "media", "install.md");

  // These are `tokenmizer.ui.NAME`, as the language client registers the server's own commands.
  const handlers: Record<string, Handler> = {
    why,
    whyHere,
    fileDecisions,
    open,
    openTurn,
    resume,
    checkpoint,
    checkpoints,
    compact,
    copy,
    // The view's toolbar passes the focused row, which a new decision must not replace.
    remember: (context) => remember(context),
    replace: (context, target: Target) => remember(context, target),
    pin,
    unpin: pin,
    resolve,
    forget,
    import: importTranscript,
    showGraph: () => showGraph(server, workspaceOf()),
    status: async () => {
      await documents.showText("Status", (await server.ask("status", {}, workspaceOf())).text);
    },
    restart: () => server.restart(),
    showLog: () => server.log.show(),
    installHelp: () => vscode.commands.executeCommand("markdown.showPreview", installHelp),
  };

  for (const [name, handler] of Object.entries(handlers)) {
    const run = async (argument: unknown) => {
      try {
        await handler({ server, documents }, (argument ?? undefined) as never);
      } catch (error) {
        if (error instanceof Unavailable) void server.explain();
        else void vscode.window.showErrorMessage(messageText((error as Error).message));
      }
    };
    subscriptions.push(vscode.commands.registerCommand(`tokenmizer.ui.${name}`, run));
  }
  subscriptions.push(server, documents, forwardDiagnostics(server));
  subscriptions.push(statusBar(server), memoryView(server), badges(server));
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
