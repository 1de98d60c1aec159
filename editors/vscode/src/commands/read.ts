// Has one of the user's own language models read the sessions, through `unread` and `annotate`.
import * as vscode from "vscode";
import { ErrorCodes } from "vscode-languageclient/node";
import type { Server } from "../server/server";
import { counted, messageText, pickText, unreadText } from "../text";
import { workspaceOf } from "../workspace";
import type { Context } from "./context";

const FEW = 10;
const MAX_FAILURES_IN_A_ROW = 3;
const [LEAST_BYTES, MOST_BYTES] = [8_000, 32_000];
const JUSTIFICATION = "To find the decisions and changes in your coding assistants' sessions.";

const stretches = (count: number) => counted(count, "stretch", "stretches");

export async function readSessions({ server }: Context): Promise<void> {
  const workspace = workspaceOf();
  const { unread } = await server.ask("summary", {}, workspace);
  if (!unread.stretches) return void vscode.window.showInformationMessage("Nothing is unread.");
  const model = await chooseModel();
  if (!model) return;

  const few = { stretches: FEW, tokens: (unread.tokens * FEW) / unread.stretches };
  const choices = [
    ...(unread.stretches > FEW ? [{ title: `Read ${FEW}`, ...few }] : []),
    { title: "Read All", ...unread },
  ];
  const detail = [
    "Your prompts, the assistants' replies and the names of edited files go to this model, " +
      "with secrets masked, and count against your plan with it. " +
      "What it finds takes the place of the local guesses.",
    ...choices.map((choice) => `${choice.title}: ${unreadText(choice)}.`),
  ].join("\n\n");
  const question = messageText(`Have ${model.name} read this repository's sessions?`);
  const chosen = await vscode.window.showInformationMessage(
    question,
    { modal: true, detail },
    ...choices,
  );
  if (!chosen) return;

  const outcome = await vscode.window.withProgress(
    {
      location: vscode.ProgressLocation.Notification,
      title: messageText(`${model.name} is reading`),
      cancellable: true,
    },
    (progress, token) =>
      new Reading(server, workspace, model, token).run(chosen.stretches, progress),
  );
  const left = (await server.ask("summary", {}, workspace)).unread.stretches;
  const message = `${outcome} ${left ? `${stretches(left)} left.` : "Nothing is left."}`;
  void vscode.window.showInformationMessage(messageText(message));
}

async function chooseModel(): Promise<vscode.LanguageModelChat | undefined> {
  const models = await vscode.lm.selectChatModels();
  if (!models.length) {
    throw new Error(
      "No language model is available in VS Code. Sign in to a provider of one, such as " +
        "GitHub Copilot, or have your assistant do the reading through TokenMizer's MCP tools.",
    );
  }
  if (models.length === 1) return models[0];
  const items = models.map((model) => ({
    model,
    label: pickText(model.name),
    description: pickText(model.vendor),
  }));
  return (await vscode.window.showQuickPick(items, { title: "Which model should read?" }))?.model;
}

class Reading {
  constructor(
    private readonly server: Server,
    private readonly workspace: string | undefined,
    private readonly model: vscode.LanguageModelChat,
    private readonly token: vscode.CancellationToken,
  ) {}

  /** Reads up to `most` stretches, and says how it went. */
  async run(most: number, progress: vscode.Progress<object>): Promise<string> {
    const maxBytes = Math.min(Math.max(2 * this.model.maxInputTokens, LEAST_BYTES), MOST_BYTES);
    // These stay reserved until the end, or the server would offer the same one again.
    const unfinished = new Set<string>();
    let [read, decisions, changes, failuresInARow, problem] = [0, 0, 0, 0, ""];
    try {
      for (let number = 1; number <= most && failuresInARow < MAX_FAILURES_IN_A_ROW; number++) {
        if (this.token.isCancellationRequested) break;
        progress.report({ message: `${number} of ${most}` });
        const { id, text } = await this.server.ask("unread", { maxBytes }, this.workspace);
        if (!id) break;
        unfinished.add(id);
        const found = await this.readOne(id, text);
        progress.report({ increment: 100 / most });
        if (typeof found === "string") {
          failuresInARow++;
          problem = `The model's answer for ${stretches(unfinished.size)} was refused: ${found}`;
        } else {
          unfinished.delete(id);
          failuresInARow = 0;
          read++;
          decisions += found.decisions;
          changes += found.changes;
        }
      }
    } catch (error) {
      if (!this.token.isCancellationRequested) problem = `Stopped: ${(error as Error).message}`;
    }
    for (const id of unfinished)
      await this.server.ask("annotate", { id, release: true }, this.workspace);
    const found = `${counted(decisions, "decision")} and ${counted(changes, "change")}`;
    return [
      this.token.isCancellationRequested && "Cancelled.",
      `Read ${stretches(read)}, and found ${found}.`,
      problem.replace(/[^.]$/, "$&."),
    ]
      .filter(Boolean)
      .join(" ");
  }

  /** A refused answer goes back once with the server's message. A second refusal is returned. */
  private async readOne(id: string, prompt: string) {
    const { User, Assistant } = vscode.LanguageModelChatMessage;
    const messages = [User(prompt)];
    for (let mended = false; ; mended = true) {
      if (this.token.isCancellationRequested) throw new Error("Cancelled");
      const answer = await this.unlessCancelled(this.reply(messages));
      try {
        return await this.server.ask("annotate", { id, answer }, this.workspace);
      } catch (error) {
        const { code, message } = error as Error & { code?: number };
        if (code !== ErrorCodes.InvalidParams) throw error;
        if (mended) return message;
        messages.push(Assistant(answer), User(`${message}\nGive the whole answer again, as JSON.`));
      }
    }
  }

  private async reply(messages: vscode.LanguageModelChatMessage[]): Promise<string> {
    const options = { justification: JUSTIFICATION };
    const response = await this.model.sendRequest(messages, options, this.token);
    let text = "";
    for await (const part of response.text) text += part;
    return text;
  }

  /** A model may go on after it was told to stop. */
  private unlessCancelled<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const listener = this.token.onCancellationRequested(() => reject(new Error("Cancelled")));
      work.then(resolve, reject).finally(() => listener.dispose());
    });
  }
}
