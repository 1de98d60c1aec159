// The side views of open work and of sessions.
import type { Session } from "../server/protocol";
import type { Server } from "../server/server";
import { counted, source } from "../text";
import { nodeRow, type Row, row, Tree } from "./tree";

export function openWorkView(server: Server): Tree {
  return new Tree("tokenmizer.work", server, async (workspace, tree) => {
    const [{ errors }, { tasks }] = await Promise.all([
      server.ask("errors", {}, workspace),
      server.ask("tasks", {}, workspace),
    ]);
    const rows = [...errors, ...tasks].map((node) => nodeRow(node, workspace));
    const counts = `${counted(errors.length, "error")}, ${counted(tasks.length, "task")}`;
    tree.describe(rows.length ? counts : "");
    return rows;
  });
}

/** `adoptable` has the number of other folders whose sessions may belong to each workspace. */
export function sessionsView(server: Server, adoptable: Map<string | undefined, number>): Tree {
  return new Tree("tokenmizer.sessions", server, async (workspace, tree) => {
    const limit = tree.limit();
    const [{ sessions }, { unread }] = await Promise.all([
      server.ask("sessions", { limit: limit + 1 }, workspace),
      server.ask("summary", {}, workspace),
    ]);
    tree.describe(
      unread.stretches ? `${counted(unread.stretches, "stretch", "stretches")} unread` : "",
    );
    const rows = sessions.slice(0, limit).map((session) => sessionRow(session, workspace));
    if (sessions.length > limit) rows.push(tree.more());
    const folders = adoptable.get(workspace);
    if (folders) {
      const label = `Adopt sessions of ${counted(folders, "other folder")}…`;
      rows.unshift(row(label, { icon: "repo-pull", click: "adopt" }, { workspace }));
    }
    return rows;
  });
}

function sessionRow(session: Session, workspace: string | undefined): Row {
  const description = source({ assistant: session.assistant, at: session.updatedAt });
  const look = {
    id: `${session.assistant} ${session.id}`,
    description,
    icon: "comment-discussion",
    tooltip: [description, session.branch, counted(session.turns, "turn")],
    contextValue: "session",
    click: "openSession",
  };
  return row(session.title || "Untitled session", look, { session, workspace });
}
