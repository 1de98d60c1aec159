import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  MessageType,
  ShowMessageNotification,
  type ShowMessageParams,
} from "vscode-languageclient/node";
import { messageText } from "../text";
import { PROGRAM } from "./locate";

const START_TIMEOUT_MS = 60_000;
const EXIT_TIMEOUT_MS = 3_000;
/** The only commands that a hover may link to. They change nothing. */
const HOVER_LINKS = ["openTurn", "openSession", "fileDecisions"].map((id) => `tokenmizer.ui.${id}`);

/** Logs its errors without showing them: one failure would otherwise raise several messages. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** One run of the server's process, and the language client that talks to it. */
export class Connection {
  readonly client: LanguageClient;
  /** Settles, with the cause in words, when the process has ended. */
  readonly ended: Promise<string>;
  private readonly process: ChildProcessWithoutNullStreams;

  constructor(path: string, settings: object, log: vscode.LogOutputChannel) {
    const child = (this.process = spawn(path, ["serve"], { cwd: homedir(), windowsHide: true }));
    let lastWords = "";
    createInterface(child.stderr).on("line", (line) => {
      log.appendLine(line);
      lastWords = line.trim().slice(0, 200) || lastWords;
    });
    this.ended = new Promise((resolve) => {
      const end = () => {
        const { signalCode, exitCode } = child;
        resolve(signalCode ?? [`exit code ${exitCode}`, lastWords].filter(Boolean).join(": "));
      };
      child.on("error", (error) => resolve(error.message));
      child.on("close", end);
      // `close` waits for the last of stderr, which a child of the server may hold open.
      child.on("exit", () => setTimeout(end, 500));
    });
    const streams = async () => ({ reader: child.stdout, writer: child.stdin });
    this.client = new QuietClient("tokenmizer", "TokenMizer", streams, {
      documentSelector: [{ scheme: "file" }],
      outputChannel: log,
      initializationOptions: { tokenmizer: settings, commandLinks: true },
      initializationFailedHandler: () => false,
      markdown: { isTrusted: { enabledCommands: HOVER_LINKS } },
      middleware: {
        // A code action's Forget asks first, like any other.
        executeCommand: (command, given, next) =>
          command === "tokenmizer.forget"
            ? vscode.commands.executeCommand("tokenmizer.ui.forget", ...given)
            : next(command, given),
      },
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
    });
    this.client.onNotification(ShowMessageNotification.type, showMessage);
  }

  /** Nothing once the server has answered, or else the reason why it has not. */
  start(): Promise<string | undefined> {
    const started = this.client.start().then(
      () => undefined,
      (error: Error) => within(EXIT_TIMEOUT_MS, this.ended, error.message),
    );
    const silence = `no answer in ${START_TIMEOUT_MS / 1000} s`;
    return within(START_TIMEOUT_MS, Promise.race([started, this.ended]), silence);
  }

  /** Why the server that answered cannot serve an extension of this version, if it cannot. */
  mismatch(version: string): string | undefined {
    const server = this.client.initializeResult?.serverInfo;
    if (server?.name !== PROGRAM) return `is not ${PROGRAM}`;
    const offered = this.client.initializeResult?.capabilities.executeCommandProvider?.commands;
    if (!offered?.includes("tokenmizer.decisions")) return "is older than this extension";
    const release = (text = "0") => text.split(".").slice(0, 2).join(".");
    return release(server.version).localeCompare(release(version), "en", { numeric: true }) < 0
      ? `is version ${server.version}, and this extension needs ${release(version)} or later`
      : undefined;
  }

  async stop(): Promise<void> {
    await this.client.dispose().catch(() => undefined);
    this.process.stdin.end();
    if (!(await within(EXIT_TIMEOUT_MS, this.ended, ""))) this.process.kill("SIGKILL");
  }
}

/** Replaces the client's own handler, which would let a message carry a command link. */
function showMessage({ type, message }: ShowMessageParams): void {
  const text = messageText(message);
  if (type === MessageType.Error) void vscode.window.showErrorMessage(text);
  else if (type === MessageType.Warning) void vscode.window.showWarningMessage(text);
  else void vscode.window.showInformationMessage(text);
}

function within<T>(milliseconds: number, promise: Promise<T>, otherwise: T): Promise<T> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds, otherwise);
    void promise.then(resolve).finally(() => clearTimeout(timer));
  });
}
