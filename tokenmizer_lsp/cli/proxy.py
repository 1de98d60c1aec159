"""`proxy`: an OpenAI-compatible server on loopback, whose conversations are remembered."""

from __future__ import annotations

import argparse
import logging
import os
import secrets
import socket
import sys
from urllib.parse import urlsplit

from tokenmizer_lsp.base.display import printable
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.cli.arguments import verb_parser
from tokenmizer_lsp.cli.verbs import VERBS
from tokenmizer_lsp.commands.memory import Memory

DEFAULT_PORT = 8377
TOKEN_VARIABLE = "TOKENMIZER_LSP_PROXY_TOKEN"


def main(argv: list[str]) -> int:
    parser = verb_parser("proxy", VERBS["proxy"])
    parser.add_argument(
        "--port", metavar="N", type=_port, default=DEFAULT_PORT,
        help="default: %(default)s; 0 takes a free one",
    )  # fmt: skip
    parser.add_argument(
        "--api-base", metavar="URL", type=_url,
        help="an OpenAI-compatible server; without one, a model's name chooses its provider",
    )  # fmt: skip
    parser.add_argument(
        "--context-window", metavar="TOKENS", type=_window, default=0,
        help="default: the setting contextWindow, else the model's, else 128000",
    )  # fmt: skip
    parser.add_argument("--no-cache", action="store_true", help="never reuse a reply")
    given = parser.parse_args(argv)
    memory = Memory(given.workspace)
    for problem in memory.setting_problems:
        print(f"tokenmizer-lsp: {printable(problem)}", file=sys.stderr)
    try:
        listener = socket.create_server(("127.0.0.1", given.port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise UserError(f"port {given.port}: {cause}; choose another with --port") from None
    logging.basicConfig(format="tokenmizer-lsp: %(message)s")
    from tokenmizer_lsp.proxy.server import ProxyOptions, serve

    # In the environment, a generated token is masked like any other key of this process's.
    chosen = os.environ.get(TOKEN_VARIABLE, "").strip()
    token = os.environ[TOKEN_VARIABLE] = chosen or secrets.token_urlsafe(24)

    def announce() -> None:
        print(f"Listening on http://127.0.0.1:{listener.getsockname()[1]}/v1")
        print(f"Token: {f'the value of {TOKEN_VARIABLE}' if chosen else token}")
        print(printable(f"Requests with a session id are remembered for {memory.root}"), flush=True)

    options = ProxyOptions(token, given.api_base or "", given.context_window, not given.no_cache)
    serve(memory, options, listener, announce)
    return 0


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _window(text: str) -> int:
    if not text.isdecimal() or int(text) < 256:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of tokens from 256 up")
    return int(text)


def _url(text: str) -> str:
    try:
        parts = urlsplit(text)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise argparse.ArgumentTypeError("it must be an http or https URL")
    return text.rstrip("/")
