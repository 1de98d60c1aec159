import * as vscode from "vscode";

const SCHEME = "tokenmizer";
const MAX_KEPT = 50;

/** The server's longer answers, as read-only documents. They are never written to disk. */
export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.toString()) ?? "This answer is gone. Run its command again.";
  }

  async showText(title: string, text: string): Promise<void> {
    const document = await vscode.workspace.openTextDocument(this.keep(title, text));
    await vscode.languages.setTextDocumentLanguage(document, "tokenmizer");
    await vscode.window.showTextDocument(document, { preview: true });
  }

  dispose(): void {
    this.provider.dispose();
    this.changed.dispose();
  }

  private keep(path: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${path}` });
    this.texts.delete(uri.toString());
    this.texts.set(uri.toString(), text);
    for (const old of [...this.texts.keys()].slice(0, -MAX_KEPT)) this.texts.delete(old);
    this.changed.fire(uri);
    return uri;
  }
}
