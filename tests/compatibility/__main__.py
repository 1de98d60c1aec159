"""Record today's interface, and a store of today's format, as released. Nothing is taken back."""

import os
import shutil
import tempfile
from pathlib import Path

from tests.compatibility.interface import RELEASED, interface
from tests.compatibility.story import STORES, live_through
from tests.support.memory import ask
from tests.support.transcripts import DISCOUNT, make_repository
from tokenmizer_lsp.store.schema import FORMAT

path = os.environ["PATH"]
with tempfile.TemporaryDirectory() as scratch:
    os.environ.clear()
    os.environ.update(PATH=path, HOME=os.path.join(scratch, "home"), LANG="C.UTF-8", TZ="UTC")
    files = {"shop/discount.py": DISCOUNT}

    lines = interface(make_repository(Path(scratch, "served", "shop"), files))
    lines.update(RELEASED.read_text(encoding="utf-8").splitlines() if RELEASED.exists() else ())
    RELEASED.write_text("".join(f"{line}\n" for line in sorted(lines)), encoding="utf-8")

    if not (kept := STORES / f"format-{FORMAT}").exists():
        os.environ["HOME"] = os.path.join(scratch, "other home")
        shop = make_repository(Path(scratch, "shop"), files)
        live_through(shop)
        kept.mkdir(parents=True)
        ask(shop, "backup", path=str(Path(scratch, "backup")))
        shutil.copy(Path(scratch, "backup"), kept)
        caches = shutil.ignore_patterns("scan-*", "commits-*")
        shutil.copytree(ask(shop, "status")["data"], kept / "data", ignore=caches)
