// Remembered text is untrusted, and several of VS Code's plain strings are not quite plain.
import type { MemoryNode, Unread } from "./server/protocol";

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

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString()} ${count === 1 ? noun : plural}`;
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

/** `Codex, 14 May`. */
export function source({ assistant, at }: { assistant: string; at: string }): string {
  return `${assistantName(assistant)}, ${day(at)}`;
}

/** `gone · inferred · Codex, 14 May`, without what goes without saying. */
export function provenance(node: MemoryNode): string {
  const first = node.evidence[0];
  const usual = ["active", "open", "pending"].includes(node.status);
  return [
    !usual && node.status.replaceAll("_", " "),
    node.code === "gone" && "gone",
    node.code === "elsewhere" && "not in this checkout",
    node.grade === "inferred" && "inferred",
    first ? source({ assistant: first.assistant, at: node.at }) : day(node.at),
  ]
    .filter(Boolean)
    .join(" · ");
}

export function unreadText({ stretches, tokens }: Unread): string {
  const rounded = counted(Number(tokens.toPrecision(2)), "token");
  return `${counted(stretches, "stretch", "stretches")} of conversation, about ${rounded}`;
}

export function clip(text: string, length: number): string {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}

export function isPast(node: MemoryNode): boolean {
  return ["superseded", "invalidated", "retired"].includes(node.status);
}

export function iconOf(node: MemoryNode): string {
  if (isPast(node)) return "history";
  if (node.code === "gone") return "circle-slash";
  if (node.status === "contested") return "warning";
  if (node.status === "completed" || node.status === "resolved") return "pass";
  if (node.pinned) return "pinned";
  if (node.rule) return "law";
  if (node.grade === "inferred") return "question";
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
