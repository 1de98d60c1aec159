import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import type { Server } from "./server";

const DELAY_MS = 400;
const MAX_PER_FILE = 200;

/** Tells the server what other servers and linters report, as LSP gives it no way to ask. */
export function forwardDiagnostics(server: Server): vscode.Disposable {
  const pending = new Map<string, vscode.Uri>();
  const sent = new Map<string, string>();
  let receiver: LanguageClient | undefined;
  let timer: NodeJS.Timeout | undefined;

  function send(client: LanguageClient, file: vscode.Uri): void {
    const uri = client.code2ProtocolConverter.asUri(file);
    const diagnostics = vscode.languages
      .getDiagnostics(file)
      .filter((diagnostic) => diagnostic.source !== "tokenmizer")
      .sort((a, b) => a.severity - b.severity)
      .slice(0, MAX_PER_FILE)
      .map((diagnostic) => {
        const { range, severity, source, code, message } =
          client.code2ProtocolConverter.asDiagnostic(diagnostic);
        return { range, severity, source, code, message };
      });
    // Our own diagnostics raise the event too, so repeating ourselves could loop.
    const content = JSON.stringify(diagnostics);
    if (content === (sent.get(uri) ?? "[]")) return;
    if (diagnostics.length) sent.set(uri, content);
    else sent.delete(uri);
    client
      .sendNotification("tokenmizer/didChangeDiagnostics", { uri, diagnostics })
      .catch((error) => server.log.warn(`Diagnostics were not forwarded: ${error}`));
  }

  function schedule(files: readonly vscode.Uri[]): void {
    for (const file of files) if (file.scheme === "file") pending.set(file.toString(), file);
    timer ??= setTimeout(() => {
      timer = undefined;
      for (const file of pending.values()) if (receiver) send(receiver, file);
      pending.clear();
    }, DELAY_MS);
  }

  return vscode.Disposable.from(
    vscode.languages.onDidChangeDiagnostics((event) => schedule(event.uris)),
    server.onDidChange(() => {
      if (receiver === server.client) return;
      receiver = server.client;
      sent.clear();
      schedule(vscode.languages.getDiagnostics().map(([file]) => file));
    }),
    { dispose: () => clearTimeout(timer) },
  );
}
