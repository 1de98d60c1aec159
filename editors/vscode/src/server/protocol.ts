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
  grade: "confirmed" | "inferred" | null;
  code: "present" | "gone" | "elsewhere" | null;
  codeNote: string | null;
  replaces: string[];
  evidence: Evidence[];
}

export interface Origin {
  title?: string | null;
  assistant: string;
  at: string;
  request: string | null;
  reason: string | null;
  event: string;
}

/** Lines count from 0, and `end` is included. */
export interface Lines {
  path: string;
  start: number;
  end: number;
}

export interface Change {
  id: string;
  title: string;
  request: string | null;
  reason: string | null;
  at: string;
  until: string;
  assistant: string;
  session: string;
  files: string[];
  commits: string[];
  decisions: MemoryNode[];
  ranges?: Lines[];
}

/** The two sides of a diff. A null `head` is the working tree. */
export interface Revisions {
  base: string;
  head: string | null;
  renamed?: Record<string, string>;
}

export interface DecisionFilter {
  query?: string;
  only?: "confirmed" | "inferred" | "gone" | "past";
  group?: "area" | "file" | "change";
}

export interface Unread {
  stretches: number;
  tokens: number;
}

export interface Adoptable {
  folder: string;
  why: string;
  sessions: number;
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
    { answers: MemoryNode[]; changes: Change[]; origin: Origin | null }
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
  tasks: Command<object, { tasks: MemoryNode[] }>;
  decisions: Command<
    DecisionFilter & { within?: string; limit: number },
    { total: number; groups: { key: string; label: string; count: number }[]; nodes: MemoryNode[] }
  >;
  blame: Command<
    { uri: string },
    { ranges: { start: number; end: number; change: string }[]; changes: Change[] }
  >;
  review: Command<{ range?: string }, Revisions & { changes: Change[]; unexplained: Lines[] }>;
  log: Command<{ limit: number }, { changes: Change[] }>;
  revision: Command<{ uri: string; commit: string }, { found: boolean }>;
  turn: Command<
    { id: string },
    { title: string; session: string; previous: string | null; next: string | null }
  >;
  session: Command<
    { id: string },
    { title: string; reopen: string | null; turns: { id: string }[] }
  >;
  sessions: Command<{ limit: number }, { sessions: Session[] }>;
  summary: Command<object, { decisions: number; tasks: number; errors: number; unread: Unread }>;
  ingest: Command<{ paths?: string[] }>;
  adopt: Command<{ folder: string; dryRun?: boolean }>;
  unread: Command<{ maxBytes: number }, { id: string | null }>;
  annotate: Command<
    { id: string; answer?: string; release?: boolean },
    { decisions: number; changes: number }
  >;
  export: Command<{ format: "html" }>;
  remember: Command<
    { text: string; because?: string; uri?: string; line?: number; replaces?: string },
    MemoryNode
  >;
  forget: Command<{ id?: string; session?: string; dryRun?: boolean }>;
  confirm: Command<{ ids: string[]; undo?: boolean }, { changed: string[] }>;
  retire: Command<{ ids: string[]; undo?: boolean }, { changed: string[] }>;
  pin: Command<{ id: string; off: boolean }>;
  resolve: Command<{ id: string }>;
  checkpoint: Command<{ session?: string }, { id: string }>;
  checkpoints: Command<
    { id?: string },
    { checkpoints?: { id: string; session: string; at: string; reason: string }[] }
  >;
  compact: Command<{ output: string; uri?: string }, { tokensBefore: number; tokensAfter: number }>;
  status: Command<object, { root: string; sessions?: number; adoptable?: Adoptable[] }>;
}
