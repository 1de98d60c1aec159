"""What an installation needs when there is no network: our wheel, and a folder of its libraries."""

import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

PROJECT = Path(__file__).parents[2]


def build_wheel(folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(command, cwd=PROJECT, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def only_from(folder):
    """The environment variables that make pip and uv look in this folder and nowhere else."""
    folder.mkdir(exist_ok=True)
    pip = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder.as_uri()}
    return pip | {"UV_OFFLINE": "1", "UV_FIND_LINKS": folder.as_uri()}


def stock_libraries(folder):
    """A tiny wheel for each library, which points to the copy that the tests themselves use.

    That spares 300 MB of copying. The project's own code is left out: it has to be installed.
    """
    declared = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))
    wanted = declared["project"]["dependencies"] + declared["build-system"]["requires"]
    libraries = [distribution(re.match(r"[\w.-]+", one)[0]) for one in wanted]
    linked = folder / "linked"
    linked.mkdir()
    for entry in Path(libraries[0].locate_file("")).iterdir():
        if not re.search(r"tokenmizer|^pip\b|\.pth$", entry.name):
            (linked / entry.name).symlink_to(entry)
    for library in libraries:
        stem = f"{re.sub(r'[-.]', '_', library.name.lower())}-{library.version}"
        files = {
            f"{stem}.pth": f"{linked}\n",
            f"{stem}.dist-info/METADATA": (
                f"Metadata-Version: 2.1\nName: {library.name}\nVersion: {library.version}\n"
            ),
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            f"{stem}.dist-info/RECORD": "",
        }
        with ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
            for name, text in files.items():
                wheel.writestr(name, text)
