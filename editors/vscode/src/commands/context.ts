import type { Change, MemoryNode, Revisions, Session } from "../server/protocol";
import type { Server } from "../server/server";
import type { Documents } from "../views/documents";
import type { StoryPanel } from "../views/storyPanel";

export interface Context {
  server: Server;
  documents: Documents;
  story: StoryPanel;
}

/** What a command is about. A row of a view is one, and so is the argument of a hover's link. */
export interface Target {
  workspace?: string;
  id?: string;
  node?: MemoryNode;
  session?: Session;
  change?: Change;
  /** One of the change's files, and in a review, what to compare. */
  path?: string;
  line?: number;
  revisions?: Revisions;
  /** A click on a row leaves the keyboard in its view. */
  keepFocus?: boolean;
}
