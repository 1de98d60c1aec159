import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { messageText } from "../text";
import { Connection } from "./connection";
import { OwnServer } from "./install";
import { locateProgram, PROGRAM } from "./locate";
import type { Commands } from "./protocol";
import { chosenSettings, SECTION, serverPath } from "./settings";

export type State = "noFolder" | "installing" | "starting" | "ready" | "unusable" | "stopped";

const RECOVERY: Record<string, Record<string, string>> = {
  unusable: {
    "Install Server": "tokenmizer.ui.install",
    "Other Ways": "tokenmizer.ui.installHelp",
    "Try Again": "tokenmizer.ui.restart",
  },
  stopped: {
    Restart: "tokenmizer.ui.restart",
    "Show Log": "tokenmizer.ui.showLog",
    Reinstall: "tokenmizer.ui.install",
  },
  noFolder: { "Open Folder": "vscode.openFolder" },
};

const NOT_INSTALLED =
  "TokenMizer needs its server, which it can install in a folder of its own. " +
  "That fetches about 300 MB of Python libraries.";

/** Thrown by a request when the server is not there. `Server.explain` says why. */
export class Unavailable extends Error {}

/** The window's one server: starting it, asking it, and saying what to do when it is not there. */
export class Server implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("TokenMizer", { log: true });
  state: State = "starting";
  problem = "";
  /** The program that was started last. */
  path = "";

  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when the state, the settings or the memory have changed. */
  readonly onDidChange = this.changed.event;

  private connection?: Connection;
  private lifecycle = Promise.resolve();
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration(`${SECTION}.serverPath`)) void this.restart();
      else if (event.affectsConfiguration(SECTION)) void this.sendSettings();
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(() => {
      if (this.state === "noFolder") void this.restart();
      else this.changed.fire();
    }),
  );

  private readonly extension: vscode.Extension<unknown>;
  private readonly own: OwnServer;

  constructor(context: vscode.ExtensionContext) {
    this.extension = context.extension;
    this.own = new OwnServer(context, this.log);
  }

  get client(): LanguageClient | undefined {
    return this.state === "ready" ? this.connection?.client : undefined;
  }

  restart(then = () => this.start()): Promise<void> {
    return (this.lifecycle = this.stop()
      .then(then)
      .catch((error) => this.fail("stopped", `The ${PROGRAM} server did not start (${error}).`)));
  }

  /** Installs the server that the extension carries, and starts it. */
  async install(): Promise<void> {
    if (this.state === "installing") return;
    if (serverPath()) {
      throw new Error(`Clear the setting ${SECTION}.serverPath first: it names another server.`);
    }
    this.enter("installing");
    await this.restart(async () => {
      const failure = await vscode.window.withProgress(
        {
          location: vscode.ProgressLocation.Notification,
          title: `Installing ${PROGRAM}`,
          cancellable: true,
        },
        (progress, token) => {
          const abort = new AbortController();
          token.onCancellationRequested(() => abort.abort());
          return this.own
            .install((message) => progress.report({ message }), abort.signal)
            .catch((error: Error) => (abort.signal.aborted ? "You cancelled it." : error.message));
        },
      );
      if (failure) this.fail("unusable", `The server was not installed. ${failure}`);
      else await this.start();
    });
  }

  async stop(): Promise<void> {
    await this.lifecycle;
    const connection = this.connection;
    this.connection = undefined;
    await connection?.stop();
  }

  async ask<Name extends keyof Commands>(
    name: Name,
    argument: Commands[Name]["argument"],
    workspace: string | undefined,
  ): Promise<Commands[Name]["result"]> {
    await this.lifecycle;
    const client = this.client;
    if (!client) throw new Unavailable(this.problem);
    const params = { command: `tokenmizer.${name}`, arguments: [{ ...argument, workspace }] };
    return client
      .sendRequest<Commands[Name]["result"]>("workspace/executeCommand", params)
      .catch((error) => {
        throw client.isRunning() ? error : new Unavailable(this.problem);
      });
  }

  /** Shows what is wrong, with the ways to put it right. */
  async explain(): Promise<void> {
    const actions = RECOVERY[this.state];
    if (!actions) return;
    const message = messageText(this.problem);
    const { showErrorMessage, showInformationMessage } = vscode.window;
    const show = this.problem === NOT_INSTALLED ? showInformationMessage : showErrorMessage;
    const choice = await show(message, ...Object.keys(actions));
    if (choice) await vscode.commands.executeCommand(actions[choice]!);
  }

  dispose(): void {
    vscode.Disposable.from(this.listeners, this.changed, this.log).dispose();
  }

  private async start(): Promise<void> {
    if (!vscode.workspace.workspaceFolders?.length) {
      return this.enter("noFolder", "TokenMizer needs an open folder.");
    }
    this.enter("starting");
    const configured = serverPath();
    const path = configured ? locateProgram(configured) : (this.own.path ?? locateProgram(PROGRAM));
    if (!path) {
      return this.fail(
        "unusable",
        configured
          ? `The setting tokenmizer.serverPath names ${configured}, but no program is there.`
          : NOT_INSTALLED,
      );
    }
    this.path = path;
    this.log.info(`Starting ${path}`);
    const connection = new Connection(path, chosenSettings(this.extension), this.log);
    connection.client.onNotification("tokenmizer/didChangeMemory", () => this.changed.fire());
    const failure = await connection.start();
    const mismatch = failure ? "" : connection.mismatch(this.extension.packageJSON.version);
    if (failure || mismatch) {
      await connection.stop();
      return failure
        ? this.fail("stopped", `The ${PROGRAM} server did not start (${failure}).`)
        : this.fail("unusable", `The server at ${path} ${mismatch}.`);
    }
    this.connection = connection;
    this.enter("ready");
    if (path === this.own.path && this.own.outdated) void this.offerUpdate();
    void connection.ended.then((cause) => {
      if (this.connection !== connection) return;
      this.fail("stopped", `The ${PROGRAM} server stopped unexpectedly (${cause}).`);
    });
  }

  private async offerUpdate(): Promise<void> {
    const message = `This version of the extension brings a newer ${PROGRAM} server.`;
    if (await vscode.window.showInformationMessage(message, "Update")) await this.install();
  }

  private async sendSettings(): Promise<void> {
    await this.lifecycle;
    const settings = { [SECTION]: chosenSettings(this.extension) };
    await this.client?.sendNotification("workspace/didChangeConfiguration", { settings });
    this.changed.fire();
  }

  private fail(state: State, problem: string): void {
    this.log.error(problem);
    this.enter(state, problem);
    void this.explain();
  }

  private enter(state: State, problem = ""): void {
    this.state = state;
    this.problem = problem;
    void vscode.commands.executeCommand("setContext", "tokenmizer.state", state);
    this.changed.fire();
  }
}
