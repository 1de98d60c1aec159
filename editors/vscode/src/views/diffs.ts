import * as vscode from "vscode";
import type { Context, Target } from "../commands/context";
import type { Server } from "../server/server";
import { codePlace, fileUri, isFile, openFile } from "../workspace";

const SCHEME = "tokenmizer-revision";

/** Serves a file as it was at a commit. Its URI holds all that is needed after a reload. */
export function revisions(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent(uri) {
      const { commit, workspace } = JSON.parse(uri.query);
      const file = uri.with({ scheme: "file", query: "" }).toString();
      return (await server.ask("revision", { uri: file, commit }, workspace)).text;
    },
  });
}

/** Shows the diff of one of a change's files, with the change's story beside it. */
export async function openChange({ server, story }: Context, target: Target): Promise<void> {
  const { change, workspace, path = change?.files[0] } = target;
  if (path && !(await showDiff(server, path, target))) {
    await openFile(server, workspace, path, codePlace(target.line, target.keepFocus));
  }
  if (change) await story.show({ kind: "change", id: change.id, workspace }, change);
}

async function showDiff(server: Server, path: string, target: Target): Promise<boolean> {
  const { workspace, change } = target;
  const file = await fileUri(server, workspace, path);
  if (!file) return false;
  let sides = target.revisions;
  if (!sides) {
    // Outside a review, a change is shown by its commit, if this checkout has it.
    const commit = change?.commits[0];
    const known = commit && (await server.ask("revision", { uri: `${file}`, commit }, workspace));
    if (!known || !known.found) return false;
    sides = { base: `${commit}~`, head: commit };
  }
  const { base, head, renamed } = sides;
  const at = (uri: vscode.Uri, commit: string) =>
    uri.with({ scheme: SCHEME, query: JSON.stringify({ commit, workspace }) });
  const before = (await fileUri(server, workspace, renamed?.[path] ?? path)) ?? file;
  if (!head && !(await isFile(file))) return false;
  const title = `${path.split("/").at(-1)} (${head?.slice(0, 7) ?? "working tree"})`;
  const place = codePlace(target.line, target.keepFocus);
  const after = head ? at(file, head) : file;
  await vscode.commands.executeCommand("vscode.diff", at(before, base), after, title, place);
  return true;
}
