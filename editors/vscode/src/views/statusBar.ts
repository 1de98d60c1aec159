import * as vscode from "vscode";
import type { Server } from "../server/server";
import { counted, unreadText } from "../text";
import { workspaceOf } from "../workspace";
import { keepFresh } from "./refresh";

export function statusBar(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("summary", vscode.StatusBarAlignment.Left);
  item.name = "TokenMizer";
  item.command = "tokenmizer.memory.focus";

  function show(text: string, tooltip: string, { failed = false } = {}): void {
    item.text = text;
    item.tooltip = tooltip;
    item.accessibilityInformation = { label: tooltip };
    item.backgroundColor = failed
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    item.show();
  }

  async function refresh(): Promise<void> {
    if (server.state === "noFolder") return item.hide();
    if (server.state === "starting") return show("$(loading~spin)", "TokenMizer is starting");
    if (server.state === "installing") return show("$(loading~spin)", "TokenMizer is installing");
    if (server.problem) return show("$(warning) TokenMizer", server.problem, { failed: true });
    try {
      const { decisions, tasks, errors, unread } = await server.ask("summary", {}, workspaceOf());
      const counts = [
        `$(lightbulb) ${decisions}`,
        tasks && `$(checklist) ${tasks}`,
        errors && `$(bug) ${errors}`,
      ];
      const words = [
        counted(decisions, "decision"),
        counted(tasks, "open task"),
        counted(errors, "open error"),
      ];
      const left = unread.stretches ? `\nNot yet read by a model: ${unreadText(unread)}` : "";
      show(counts.filter(Boolean).join(" "), `TokenMizer: ${words.join(", ")}${left}`);
    } catch (error) {
      show("$(circle-slash) TokenMizer", (error as Error).message);
    }
  }

  return vscode.Disposable.from(item, keepFresh(server, refresh));
}
