import * as vscode from "vscode";

export const SECTION = "tokenmizer";
const OWN_SETTINGS = ["serverPath", "lineNote"];

export function serverPath(): string {
  const path = vscode.workspace.getConfiguration(SECTION).inspect("serverPath")?.globalValue;
  return typeof path === "string" ? path.trim() : "";
}

/**
 * Only the settings that someone has set, since a default would override the server's own files.
 * As in those files, a workspace can add to what the user excludes or turns off, but not undo it.
 */
export function chosenSettings(extension: vscode.Extension<unknown>): Record<string, unknown> {
  const configuration = vscode.workspace.getConfiguration(SECTION);
  const chosen: Record<string, unknown> = {};
  const declared: Record<string, { scope: string }> =
    extension.packageJSON.contributes.configuration.properties;
  for (const [key, { scope }] of Object.entries(declared)) {
    const name = key.slice(SECTION.length + 1);
    const values = configuration.inspect(name);
    const user = values?.globalValue;
    const workspace = scope === "machine" ? undefined : values?.workspaceValue;
    if (OWN_SETTINGS.includes(name) || (workspace ?? user) === undefined) {
      continue;
    } else if (Array.isArray(user)) {
      chosen[name] = Array.isArray(workspace) ? [...user, ...workspace] : user;
    } else {
      chosen[name] = name === "enabled" && user === false ? false : (workspace ?? user);
    }
  }
  return chosen;
}
