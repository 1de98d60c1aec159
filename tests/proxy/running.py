"""The real `proxy` command, in a repository and a HOME of its own."""

import http.client
import json
import re
import subprocess
from pathlib import Path

import openai

from tests.support.provider import clean_environment, fenced_in
from tests.support.server import PATIENCE_S
from tests.support.transcripts import DISCOUNT, make_repository


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


class RunningProxy:
    def __init__(self, folder, provider, *arguments, settings="", **environment):
        self.home, self.log, self.attempts = folder / "home", folder / "log", folder / "attempts"
        self.data = self.home / "data"
        self.data.mkdir(parents=True)
        (self.data / "settings.toml").write_text(settings)
        self.root = make_repository(folder / "café shop", {"shop/discount.py": DISCOUNT})
        self._command = [*fenced_in(provider, self.attempts), "proxy", "--port", "0", *arguments]
        self._environment = clean_environment(
            self.home, TOKENMIZER_LSP_HOME=str(self.data), **environment
        )

    def __enter__(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=self.root,
                env=self._environment,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )
        self.greeting = "".join(self.process.stdout.readline() for _ in range(3))
        said = re.match(r"Listening on (\S+:(\d+)/v1)\nToken: (.+)", self.greeting)
        assert said, self.log.read_text()
        self.port = int(said[2])
        self.token = self._environment.get("TOKENMIZER_LSP_PROXY_TOKEN", said[3])
        self.client = openai.OpenAI(
            base_url=said[1], api_key=self.token, max_retries=0, timeout=PATIENCE_S
        )
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.communicate(timeout=PATIENCE_S)
        finally:
            self.process.kill()

    def chat(self, messages, session=None, model="local", raw=False, **options):
        completions = self.client.chat.completions
        if session:
            options["extra_body"] = {"session_id": session, **options.get("extra_body", {})}
        create = (completions.with_raw_response if raw else completions).create
        return create(model=model, messages=messages, **options)

    def http(self, method, path, body=None, **headers):
        """The status and the JSON of the reply to a request that no client library would make."""
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        named = {"Authorization": f"Bearer {self.token}", **named}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        try:
            connection.request(method, path, body, {k: v for k, v in named.items() if v})
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read())
        finally:
            connection.close()

    def stored(self):
        """Every byte that the proxy has written or logged."""
        files = [self.log, *filter(Path.is_file, self.home.rglob("*"))]
        return b"\n".join(path.read_bytes() for path in files)
