import type { Server } from "../server/server";
import type { Documents } from "../views/documents";

export interface Context {
  server: Server;
  documents: Documents;
}
