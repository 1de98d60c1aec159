"""Knowing a repository again after it was renamed, moved or cloned.

The data folder keeps a small record of each checkout. Nothing is written into the checkout.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.files import replace_file
from tokenmizer_lsp.workspace.lineage import Lineage
from tokenmizer_lsp.workspace.working_tree import (
    WorkingTree,
    address_of,
    git_tree,
    path_digest,
    read_record,
    record_path,
    records_folder,
)

Certainty = Literal["firm", "likely", "none"]
_MAX_WITNESSES = 40
_MAX_COMMITS = 20


class CheckoutRecord(NamedTuple):
    root: str
    memory: str = ""
    birth: int = 0
    remote: str = ""
    inode: int = 0
    witnesses: tuple[str, ...] = ()
    """The inodes and times of it and its top entries. A rename keeps them, and a copy does not."""
    names: tuple[str, ...] = ()
    head: str = ""
    made: tuple[str, ...] = ()
    since: float = 0
    """What was recorded in this folder before then was about another project."""
    left_at: float = 0
    """When the checkout was found to be no longer at this path."""

    def is_there(self) -> bool:
        if self.left_at or not os.path.isdir(self.root):
            return False
        if self.birth:
            return checkout_at(self.root).birth() == self.birth
        return os.stat(self.root).st_ino == self.inode


def checkout_at(root: str) -> WorkingTree:
    found = git_tree(root)
    return found if found and found.root == root else WorkingTree(root, root)


def describe(checkout: WorkingTree) -> CheckoutRecord:
    root, lineage = checkout.main_root, Lineage(checkout)
    inode, witnesses, names = 0, [], []
    with suppress(OSError):
        inode = os.stat(root).st_ino
        names = sorted(set(os.listdir(root)) - {".git"})[:_MAX_WITNESSES]
        for name in (*names, "", os.path.join(".git", "description")):
            with suppress(OSError):
                status = os.lstat(os.path.join(root, name))
                witnesses.append(f"{status.st_ino}:{status.st_mtime_ns}")
    return CheckoutRecord(
        root=root,
        birth=checkout.birth(),
        remote=checkout.remote(),
        inode=inode,
        witnesses=tuple(witnesses),
        names=tuple(name for name in names if not name.startswith(".")),
        head=lineage.head(),
        made=tuple(lineage.made()[-_MAX_COMMITS:]),
    )


def records() -> dict[str, CheckoutRecord]:
    """Every record, by its file."""
    folder = records_folder()
    found = {}
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        if name.endswith(".json") and (record := _read(path := os.path.join(folder, name))):
            found[path] = record
    return found


def recognise(checkout: WorkingTree) -> CheckoutRecord:
    """The checkout as it is now, with the memory that it should use. Nothing is written."""
    here, known, lineage = describe(checkout), records(), Lineage(checkout)
    last = known.pop(record_path(here.root), None)
    if last and _is_still(last, here, lineage) and not _has_parted(last, here, known, lineage):
        return here._replace(memory=last.memory, since=last.since)
    others = list(known.values())
    earlier = [one for one in (last, *others) if one and one.root == here.root]
    if moved := next((one for one in others if _is_same_folder(one, here)), None):
        return here._replace(memory=moved.memory, since=_since(here, earlier, moved.memory))
    memory = checkout.path_id()
    is_taken = any(one and one.memory == memory for one in (last, *others))
    if is_taken or not os.path.isdir(locations.repository_folder(memory)):
        ask_about(others, lineage)
        kin = (one.memory for one in others if kinship(one, here, lineage) == "firm")
        unused = f"{memory}-{path_digest(f'{here.birth} {here.inode} {here.remote}')[:6]}"
        memory = next(kin, unused if is_taken else memory)
    return here._replace(memory=memory, since=_since(here, earlier, memory))


def note(checkout: WorkingTree, memory: str) -> CheckoutRecord:
    """Bring the checkout's record up to date, if it still has this memory."""
    path = record_path(checkout.main_root)
    last, here = _read(path), describe(checkout)
    is_unchanged = bool(checkout.noted_id())
    if last and is_unchanged:
        here = here._replace(memory=last.memory, since=last.since)
    else:
        here = recognise(checkout)
    if here == last or not here.inode or here.memory != memory:
        return here
    if not is_unchanged:
        lineage = Lineage(checkout)
        for other_path, other in records().items():
            if other_path == path:
                if other.memory != here.memory and not _is_same_checkout(other, here):
                    _mark_as_left(path, other)
            elif other.memory != here.memory or other.left_at:
                continue
            elif not other.is_there():
                _mark_as_left(other_path, other)
            elif last and last.remote and kinship(other, here, lineage) != "firm":
                # It was a clone of this one's former remote, and now gets a memory of its own.
                _remove(other_path)
    write(path, here)
    return here


def write(path: str, record: CheckoutRecord) -> None:
    locations.make_private(os.path.dirname(path))
    replace_file(path, json.dumps(record._asdict()).encode())


def ask_about(others: Iterable[CheckoutRecord], lineage: Lineage) -> None:
    """Have one call of git answer what `kinship` will ask about each checkout that is gone."""
    lineage.subjects(c for one in others if not one.is_there() for c in (*one.made, one.head))


def kinship(other: CheckoutRecord, here: CheckoutRecord, lineage: Lineage) -> Certainty:
    """Whether another checkout is of the same project as this one, whose lineage is given.

    Projects that began from one template share commits, and at first a remote, so neither is
    enough by itself.
    """
    if _is_same_folder(other, here):
        return "firm"
    addresses = {other.remote} & {here.remote, address_of(here.root)}
    addresses = (addresses | {address_of(other.root)} & {here.remote}) - {""}
    is_gone = not other.is_there()
    if not addresses and (not is_gone or not here.birth):
        return "none"
    # A copy inherits the list of commits made, and a clone does not.
    theirs = [commit for commit in other.made if commit not in here.made]
    held = lineage.subjects([*theirs, other.head])
    names = {os.path.basename(one.root).lower() for one in (other, here)}
    if addresses:
        remote_name = re.split(r"[/\\]", min(addresses))[-1].lower()
        named_alike = len(names) == 1 or all(remote_name in name for name in names)
        exchanged = held.keys() & theirs or (other.head in here.made and not other.made)
        return "firm" if named_alike or exchanged or (is_gone and other.head in held) else "likely"
    if other.head not in held:
        return "likely" if held else "none"
    is_copied_whole = len(names) == 1 and other.head in other.made
    is_published = not other.remote and other.head in theirs
    return "firm" if is_published or (is_copied_whole and other.remote == here.remote) else "likely"


def _is_same_checkout(last: CheckoutRecord, here: CheckoutRecord) -> bool:
    return last.birth == here.birth and bool(here.birth or last.inode == here.inode)


def _is_same_folder(other: CheckoutRecord, here: CheckoutRecord) -> bool:
    # A deleted folder's inode is given out again, so something in it has to be the same too.
    return other.inode == here.inode and not set(other.witnesses).isdisjoint(here.witnesses)


def _is_still(last: CheckoutRecord, here: CheckoutRecord, lineage: Lineage) -> bool:
    """Whether the project at a path is the one that was last seen there."""
    if _is_same_checkout(last, here) or not here.inode or _is_same_folder(last, here):
        return True
    if not (last.head or last.remote):
        # With no history to go by, a folder that was restored still has some of its files.
        return not set(last.names).isdisjoint(here.names) or (
            not last.birth and last.inode == here.inode
        )
    if last.remote and here.remote and last.remote != here.remote:
        return bool(lineage.subjects(last.made))
    return bool((last.remote and here.remote) or lineage.subjects([*last.made, last.head]))


def _has_parted(
    last: CheckoutRecord, here: CheckoutRecord, known: dict[str, CheckoutRecord], lineage: Lineage
) -> bool:
    """A clone that joined another's memory leaves it when it is given a remote of its own."""
    if last.remote in ("", here.remote) or last.memory == checkout_at(here.root).path_id():
        return False
    sharing = [one for one in known.values() if one.memory == last.memory and one.is_there()]
    return bool(sharing) and all(kinship(one, here, lineage) != "firm" for one in sharing)


def _since(here: CheckoutRecord, earlier: list[CheckoutRecord], memory: str) -> float:
    others = [one for one in earlier if one.memory != memory]
    times = [
        one.left_at or _last_use(one)
        for one in others
        if not _is_same_checkout(one, here) or one.left_at
    ]
    return (here.birth / 1e9 or max(times)) if times else 0


def _last_use(record: CheckoutRecord) -> float:
    with (
        suppress(OSError, ValueError),
        os.scandir(locations.repository_folder(record.memory)) as files,
    ):
        return max(file.stat().st_mtime for file in files)
    return 0


def _read(path: str) -> CheckoutRecord | None:
    found = read_record(path)
    given = {name: found[name] for name in CheckoutRecord._fields if name in found}
    given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
    return CheckoutRecord(**given) if "root" in given else None


def _mark_as_left(path: str, record: CheckoutRecord) -> None:
    """Free the path for another project, and keep the record for when its own turns up."""
    write(record_path(f"{record.root} {record.memory}"), record._replace(left_at=time.time()))
    _remove(path)


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
