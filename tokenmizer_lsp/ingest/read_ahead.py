"""Reading and digesting in a second process, while the first one stores and derives.

That process ends when its output is closed, so it cannot outlive the one that started it.
"""

from __future__ import annotations

import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.ingest.discovery import Discovery
from tokenmizer_lsp.ingest.freshness import signature
from tokenmizer_lsp.ingest.placing import Places
from tokenmizer_lsp.ingest.reading import Portion, TranscriptReading
from tokenmizer_lsp.store.sources import Source
from tokenmizer_lsp.workspace.tree import Tree

WORTHWHILE_BYTES = 8_000_000
"""With less to read, starting the process costs more than it saves."""
_PORTIONS_AHEAD = 40
_BACKLOG = 5


class ReadAhead:
    """Gives the sources' portions in the order in which they were listed."""

    def __init__(self, places: Places, settings: Settings, sources: dict[Path, Source]) -> None:
        self.sources = sources
        """As they stood when it began."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        job = pickle.dumps((places.checkout, places.claims, settings, sources))
        threading.Thread(target=self._send, args=(job,), daemon=True).start()

    def next_source(self) -> tuple[str, Iterator[Portion]]:
        """Its signature from before it was read, and its portions, which must all be taken.

        If the process has failed, they end before the last one, which has no batch.
        """
        seen = self._receive()

        def portions() -> Iterator[Portion]:
            while isinstance(portion := self._receive(), Portion):
                yield portion
                if not portion.batch:
                    return

        return str(seen), portions()

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()

    def _send(self, job: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError), self._process.stdin as stream:
            stream.write(job)

    def _receive(self) -> object:
        assert self._process.stdout
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            return None


def main() -> None:
    from tokenmizer_lsp.store.foreseen import foresee

    gc.set_threshold(50_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    ready: queue.Queue[bytes] = queue.Queue(_PORTIONS_AHEAD)

    def write() -> None:
        with suppress(OSError):
            while data := ready.get():
                output.write(data)
                output.flush()
        os._exit(0)

    threading.Thread(target=write).start()
    try:
        checkout, claims, settings, sources = pickle.load(sys.stdin.buffer)
        readers = Discovery(checkout, settings).readers
        tree = Tree(Path(checkout.root), Path(locations.repository_folder(checkout.repository_id)))
        reading = TranscriptReading(Places(checkout, claims, settings.exclusions()), tree)
        for path, source in sources.items():
            ready.put(pickle.dumps(signature(path)))
            for portion in reading.portions(readers[source.assistant], path, source):
                # While the other process has work waiting, this one takes on part of deriving.
                if portion.batch and portion.batch.restarted and ready.qsize() >= _BACKLOG:
                    portion.foreseen = foresee(portion.batch.events)
                ready.put(pickle.dumps(portion))
    except EOFError:
        pass
    finally:
        ready.put(b"")


if __name__ == "__main__":
    main()
