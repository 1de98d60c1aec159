// Remembered text is untrusted, and several of VS Code's plain strings are not quite plain.
import type { MemoryNode } from "./server/protocol";

const ASSISTANTS: Record<string, string> = {
  "claude-code": "Claude Code",
  codex: "Codex",
  "gemini-cli": "Gemini CLI",
  "copilot-cli": "Copilot CLI",
  "copilot-chat": "Copilot Chat",
  opencode: "OpenCode",
  cursor: "Cursor",
  cline: "Cline",
  aider: "Aider",
  chat: "Chat",
  note: "Your note",
  "assistant-note": "An assistant's note",
  record: "Decision record",
  terminal: "Your terminal",
};

/** For notifications and prompts, which turn `[text](command:id)` into a link that runs it. */
export function messageText(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** For quick picks, which turn `$(name)` into an icon. */
export function pickText(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

export function assistantName(assistant: string): string {
  return ASSISTANTS[assistant] ?? assistant;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** `13 May`, as the server writes dates in hovers and diagnostics. */
export function day(at: string, { withTime = false } = {}): string {
  const date = new Date(at);
  return date.toLocaleString("en-GB", {
    day: "numeric",
    month: "short",
    year: date.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
    ...(withTime && { hour: "numeric", minute: "2-digit" }),
  });
}

/** `Codex, 14 May`, after the status unless that goes without saying. */
export function provenance(node: MemoryNode): string {
  const first = node.evidence[0];
  const source = [first && assistantName(first.assistant), day(node.at)].filter(Boolean).join(", ");
  const usual = ["active", "open", "pending"].includes(node.status);
  return usual ? source : `${node.status.replaceAll("_", " ")} · ${source}`;
}

export function iconOf(node: MemoryNode): string {
  if (node.status === "superseded" || node.status === "invalidated") return "history";
  if (node.status === "contested") return "warning";
  if (node.status === "completed" || node.status === "resolved") return "pass";
  if (node.pinned) return "pinned";
  if (node.rule) return "law";
  const icons: Record<string, string> = {
    decision: "lightbulb",
    task: "circle-large-outline",
    error: "error",
    file: "file",
    goal: "target",
    test: "beaker",
    dependency: "package",
    passage: "quote",
  };
  return icons[node.type] ?? "symbol-misc";
}
