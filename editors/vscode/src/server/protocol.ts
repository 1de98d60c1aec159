// The server's commands, as far as this extension uses them.

export interface Evidence {
  assistant: string;
  session: string;
  speaker: string;
  at: string;
  quote: string;
  event: string;
}

export interface MemoryNode {
  id: string;
  type: string;
  label: string;
  status: string;
  rationale: string | null;
  files: string[];
  line: number | null;
  at: string;
  pinned: boolean;
  rule: boolean;
  evidence: Evidence[];
}

export interface Origin {
  assistant: string;
  at: string;
  request: string | null;
  reason: string | null;
  event: string;
}

export interface Session {
  id: string;
  assistant: string;
  branch: string;
  updatedAt: string;
  turns: number;
  title: string;
}

export interface RememberedFile {
  uri: string;
  decisions: string[];
  errors: number;
}

export type Level = "critical" | "standard" | "full";

type Command<Argument, Result = object> = {
  argument: Argument;
  result: Result & { text: string };
};

export interface Commands {
  resume: Command<{ level: Level; session?: string }, { tokens: number; explanation?: string }>;
  why: Command<
    { query?: string; uri?: string; line?: number },
    { answers: MemoryNode[]; origin: Origin | null }
  >;
  search: Command<
    { query?: string; types?: string[]; statuses?: string[]; limit: number },
    { nodes: MemoryNode[] }
  >;
  file: Command<
    { uri: string },
    { path: string; decisions: MemoryNode[]; errors: MemoryNode[]; edits: Origin[] }
  >;
  files: Command<object, { files: RememberedFile[] }>;
  errors: Command<object, { errors: MemoryNode[] }>;
  turn: Command<{ id: string }, { title: string }>;
  sessions: Command<{ limit: number }, { sessions: Session[] }>;
  summary: Command<object, { decisions: number; tasks: number; errors: number }>;
  ingest: Command<{ paths: string[] }>;
  export: Command<{ format: "html" }>;
  remember: Command<
    { text: string; because?: string; uri?: string; line?: number; replaces?: string },
    MemoryNode
  >;
  forget: Command<{ id: string } | { session: string }>;
  pin: Command<{ id: string; off: boolean }>;
  resolve: Command<{ id: string }>;
  checkpoint: Command<{ session?: string }, { id: string }>;
  checkpoints: Command<
    { id?: string },
    { checkpoints?: { id: string; session: string; at: string; reason: string }[] }
  >;
  compact: Command<{ output: string; uri?: string }, { tokensBefore: number; tokensAfter: number }>;
  status: Command<object, { root: string }>;
}
