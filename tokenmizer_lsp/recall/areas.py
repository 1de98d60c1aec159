"""Areas of work: the folders of a project, deeper where more has happened."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

TOP = "Top folder"
_MOST_IN_ONE = 0.2
_LEAST_OF_ITS_OWN = 3


def areas_of(paths: Sequence[str]) -> dict[str, str]:
    """Each path's area. A path is given once for each thing about it, which weighs its folder.

    A folder that holds over a fifth of them is split into those of its folders that hold a few.
    """
    folders = {path: tuple(path.split("/")[:-1]) for path in paths}
    held = Counter(
        folders[path][:depth] for path in paths for depth in range(len(folders[path]) + 1)
    )

    def area(folder: tuple[str, ...]) -> str:
        depth = 1
        while (
            depth < len(folder)
            and held[folder[:depth]] > _MOST_IN_ONE * len(paths)
            and held[folder[: depth + 1]] >= _LEAST_OF_ITS_OWN
        ):
            depth += 1
        return "/".join(folder[:depth]) or TOP

    return {path: area(folder) for path, folder in folders.items()}
