import * as vscode from "vscode";
import type { RememberedFile } from "../server/protocol";
import type { Server } from "../server/server";
import { keepFresh } from "./refresh";

const MAX_NAMED = 3;

/** Marks the files that have decisions in the Explorer, and names those in the tooltip. */
export function badges(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  let decorations = new Map<string, vscode.FileDecoration>();

  async function refresh(): Promise<void> {
    const folders = server.state === "ready" ? (vscode.workspace.workspaceFolders ?? []) : [];
    // A folder whose memory is off refuses, and the others are still marked.
    const answers = await Promise.allSettled(
      folders.map((folder) => server.ask("files", {}, folder.uri.toString())),
    );
    const before = JSON.stringify([...decorations]);
    decorations = new Map(
      answers
        .flatMap((answer) => (answer.status === "fulfilled" ? answer.value.files : []))
        .filter((file) => file.decisions.length)
        .map((file) => [vscode.Uri.parse(file.uri).toString(), decoration(file)]),
    );
    if (JSON.stringify([...decorations]) !== before) changed.fire(undefined);
  }

  return vscode.Disposable.from(
    changed,
    keepFresh(server, refresh),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: changed.event,
      provideFileDecoration: (uri) => decorations.get(uri.toString()),
    }),
  );
}

function decoration({ decisions }: RememberedFile): vscode.FileDecoration {
  const named = decisions.slice(0, MAX_NAMED);
  if (decisions.length > MAX_NAMED) named.push(`${decisions.length - MAX_NAMED} more`);
  return new vscode.FileDecoration("◇", `Decided: ${named.join(" | ")}`);
}
