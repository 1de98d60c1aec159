import * as vscode from "vscode";
import type { Server } from "../server/server";
import { messageText } from "../text";
import { openFile } from "../workspace";

let open: vscode.WebviewPanel | undefined;

/** Shows the HTML export, which brings its own content security policy. */
export async function showGraph(server: Server, workspace: string | undefined): Promise<void> {
  const { text } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Drawing the graph" },
    () => server.ask("export", { format: "html" }, workspace),
  );
  open?.dispose();
  const panel = (open = vscode.window.createWebviewPanel(
    "tokenmizer.graph",
    "Memory Graph",
    vscode.ViewColumn.Active,
    { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] },
  ));
  panel.webview.html = text;
  panel.webview.onDidReceiveMessage(async ({ turn, file }: { turn?: unknown; file?: unknown }) => {
    if (typeof turn === "string") {
      await vscode.commands.executeCommand("tokenmizer.ui.openTurn", { id: turn, workspace });
    } else if (typeof file === "string" && !(await openFile(server, workspace, file))) {
      void vscode.window.showInformationMessage(messageText(`${file} is no longer there.`));
    }
  });
}
