"""Taking in the sessions and the memory of this repository's former and other folders."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.reader import Batch
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.files import modified_ns
from tokenmizer_lsp.base.settings import Settings, load_settings
from tokenmizer_lsp.ingest import freshness
from tokenmizer_lsp.ingest.evidence import Examiner, Finding
from tokenmizer_lsp.ingest.placing import Places, living_tree
from tokenmizer_lsp.store import sources
from tokenmizer_lsp.store.merging import absorb
from tokenmizer_lsp.store.sources import Claim, Offer, Source
from tokenmizer_lsp.store.store import Store
from tokenmizer_lsp.workspace import paths, recognition
from tokenmizer_lsp.workspace.identity import Checkout
from tokenmizer_lsp.workspace.recognition import CheckoutRecord
from tokenmizer_lsp.workspace.tree import Tree
from tokenmizer_lsp.workspace.working_tree import address_of, record_path, records_folder

Sample = Callable[[str, Source, str], list[Batch]]
"""The opening of what a transcript recorded in one folder."""

_FRUITLESS_SESSIONS = 4
"""Once so many of a folder's sessions show no tie to this repository, the rest are not read."""


class Displaced(UserError):
    """The checkout was replaced, or is being cloned again, under a running process."""


class Adoption:
    def __init__(
        self, checkout: Checkout, store: Store, settings: Settings, tree: Tree, sample: Sample
    ) -> None:
        self._checkout, self._store, self._settings = checkout, store, settings
        self._tree, self._sample = tree, sample
        self._exclusions = settings.exclusions()

    def places(self) -> Places:
        """Every root ever seen is kept, so that its sessions are still ours once it is gone."""
        here = recognition.note(self._checkout, self._store.folder.name)
        known = sources.claims(self._store)
        if here.memory != self._store.folder.name:
            raise Displaced(f"{here.root} has just changed to another repository; try again")
        if not self._store.meta("claims"):
            sources.mark_all_unread(self._store)
        now = {root: Claim() for root in self._checkout.worktree_roots()} | known
        own = now[here.root]
        now[here.root] = Claim(max(own.since, here.since), own.forgotten_until, is_main=True)
        for root, claim in now.items():
            if claim.is_main and not os.path.isdir(root):
                now[root] = Claim(claim.since, claim.forgotten_until, is_main=True, left=True)
        if now != known:
            sources.save_claims(self._store, now)
        return Places(self._checkout, now, self._exclusions)

    def settle(self, places: Places) -> bool:
        """Take the folders that are firmly ours, and offer the likely ones.

        Returns whether that left transcripts to be read again.
        """
        known = sources.stored_sources(self._store)
        if self._store.meta("settled") == self._stamp(known):
            return False
        examiner = Examiner(self._checkout, self._tree)
        skipped = _skipped(known)
        findings = self._of_other_checkouts(examiner, places, skipped)
        for folder, transcripts in skipped.items():
            if not places.belongs(folder) and not places.is_above(folder):
                found = self._of_folder(folder, transcripts, examiner)
                if found and (found.verdict == "firm" or found.root not in findings):
                    findings[found.root] = found
        offers = []
        for root, found in sorted(findings.items()):
            if found.verdict == "firm" and self._may_read(root):
                self._take(root, Claim())
            elif self._may_read(root):
                inside = {name for f, each in skipped.items() if _is_in(f, root) for name in each}
                if (has_memory := bool(self._memory_of(root))) or inside:
                    offers.append(Offer(root, len(inside), has_memory, found.why))
        sources.save_offers(self._store, offers)
        return self._reopen()

    def roots_in(self, folder: str) -> dict[str, str]:
        """What adopting a folder would take: it or those under it, each with its memory's id."""
        folder = folder.rstrip("/\\") or folder
        if _is_in(self._checkout.root, folder):
            raise BadArgument(f"folder: {folder} holds this repository; name a former folder")
        places, examiner = self.places(), Examiner(self._checkout, self._tree)
        roots = {folder} if self._memory_of(folder) else set()
        for recorded, transcripts in _skipped(sources.stored_sources(self._store)).items():
            if _is_in(recorded, folder):
                found = living_tree(recorded) if os.path.isdir(recorded) else None
                name, source = next(iter(transcripts.items()))
                root = examiner.examine(recorded, self._sample(name, source, recorded)).root
                root = found.root if found and _is_in(found.root, folder) else root
                roots.add(root if _is_in(root, folder) or not os.path.isdir(root) else folder)
        if not roots and not places.belongs(folder):
            raise BadArgument(f"folder: no session or memory was recorded in {folder}")
        for root in roots:
            if not self._may_read(root):
                raise BadArgument(f"folder: a setting turns the memory off in {root}")
        return {root: self._memory_of(root) for root in sorted(roots)}

    def adopt(self, folder: str) -> None:
        """Take a folder, or the folders under it, on the user's word."""
        roots = self.roots_in(folder)
        for root in roots:
            self._take(root, Claim(adopted=True))
        left = [offer for offer in sources.offers(self._store) if offer.folder not in roots]
        sources.save_offers(self._store, left)
        self._reopen()

    def _of_other_checkouts(
        self, examiner: Examiner, places: Places, skipped: dict[str, dict[str, Source]]
    ) -> dict[str, Finding]:
        """Clones and former folders that have a memory of their own, or sessions."""
        here = recognition.describe(self._checkout)
        recorded = list(recognition.records().values())
        others = {one.root: one for one in recorded if not self._has_moved_on(one, recorded)}
        for folder in skipped:
            found = os.path.isabs(folder) and living_tree(os.path.realpath(folder))
            if found and found.main_root not in others:
                addresses = {found.remote(), address_of(found.main_root)} - {""}
                if addresses & {here.remote, address_of(here.root)}:
                    others[found.main_root] = recognition.describe(found)
        recognition.ask_about(others.values(), examiner.lineage)
        findings = {}
        for root, other in others.items():
            if other.memory != self._store.folder.name and not places.belongs(root):
                verdict = recognition.kinship(other, here, examiner.lineage)
                if verdict != "none":
                    findings[root] = Finding(verdict, root, "it shares this repository's history")
        for root in self._released_neighbours({one.memory for one in recorded}):
            findings[root] = Finding("likely", root, "it is gone, and may have been renamed")
        return findings

    def _released_neighbours(self, recorded: set[str]) -> list[str]:
        """The first release kept no records, so a folder that it knew may be this one."""
        parent, name = os.path.split(self._checkout.main_root)
        began_at = min((one.started_at for one in self._store.sessions()), default=float("inf"))
        found = []
        for memory in self._store.folder.parent.iterdir():
            is_released = memory.name not in recorded and memory != self._store.folder
            for root in sources.roots_of_store(memory) if is_released else ():
                if Checkout(root, root).path_id() == memory.name and not os.path.isdir(root):
                    # Work there went on after this repository was made, and ended before work here.
                    fits = self._checkout.birth() / 1e9 < memory.stat().st_mtime < began_at
                    is_sibling = fits and os.path.dirname(root) == parent
                    found += [root] * (is_sibling or os.path.basename(root) == name)
        return found

    def _of_folder(
        self, folder: str, transcripts: dict[str, Source], examiner: Examiner
    ) -> Finding | None:
        """The best of what its sessions show. Each is examined once."""
        if os.path.isabs(folder) and living_tree(os.path.realpath(folder)):
            return None
        may_be_ours = examiner.has_our_name(folder) or "worktree" in folder
        if not folder or (os.path.isdir(folder) and not may_be_ours) or not self._may_read(folder):
            return None
        found: list[Finding] = []
        for name, source in transcripts.items():
            has_tie = any(one.verdict in ("firm", "likely") for one in found)
            if not source.skipped_folders[folder]:
                if len(found) >= _FRUITLESS_SESSIONS and not has_tie:
                    break
                examined = examiner.examine(folder, self._sample(name, source, folder))
                source.skipped_folders[folder] = examined
                sources.save_finding(self._store, name, folder, examined)
            found.append(Finding._make(source.skipped_folders[folder]))
        ties = [one for one in found if one.verdict in ("firm", "likely")]
        best = min(ties, key=lambda one: one.verdict, default=None)
        recorded = list(recognition.records().values())
        if best and any(r.root == best.root and self._has_moved_on(r, recorded) for r in recorded):
            return None
        return best

    def _has_moved_on(self, record: CheckoutRecord, recorded: list[CheckoutRecord]) -> bool:
        """Whether this is the former folder of another project, which lives on elsewhere."""
        return (
            record.memory != self._store.folder.name
            and not record.is_there()
            and any(one.memory == record.memory and one.is_there() for one in recorded)
        )

    def _may_read(self, folder: str) -> bool:
        settings = load_settings(Path(folder))[0] if os.path.isdir(folder) else self._settings
        return all(one.enabled_in(folder) for one in (settings, self._settings))

    def _memory_of(self, root: str) -> str:
        """The id of the memory that a folder has apart from this one."""
        noted = [one for one in recognition.records().values() if one.root == root]
        last = min(noted, key=lambda one: (one.left_at > 0, -one.left_at), default=None)
        memory = last.memory if last else Checkout(root, root).path_id()
        is_apart = memory != self._store.folder.name
        return memory if is_apart and os.path.isdir(locations.repository_folder(memory)) else ""

    def _take(self, root: str, claim: Claim) -> None:
        freshness.discard(self._checkout)
        own, taken = self._store.folder.name, {root: claim}
        if memory := self._memory_of(root):

            def hand_over(theirs: dict[str, Claim], forgotten_until: float) -> None:
                for each, known in ({root: claim} | theirs).items():
                    until = max(forgotten_until, known.forgotten_until)
                    taken[each] = Claim(known.since, until, adopted=True, left=known.left)
                sources.save_claims(self._store, taken | sources.claims(self._store))
                for path, record in recognition.records().items():
                    if record.memory == memory:
                        recognition.write(path, record._replace(memory=own))

            absorb(self._store, Path(locations.repository_folder(memory)), hand_over)
        if found := os.path.isdir(root) and living_tree(root):
            described = recognition.describe(found)._replace(memory=own)
            if found.root == root and found.noted_id() != own:
                recognition.write(record_path(found.main_root), described)
        known = sources.claims(self._store)
        sources.save_claims(self._store, known | taken if claim.adopted else taken | known)

    def _reopen(self) -> bool:
        """Have the transcripts read again that were skipped for a folder which is now ours."""
        places, reopened = self.places(), False
        with self._store.writing():
            known = sources.stored_sources(self._store)
            for name, source in known.items():
                if taken := [f for f in source.skipped_folders if places.takes(f, source)]:
                    for folder in taken:
                        del source.skipped_folders[folder]
                    source.signature, reopened = "", True
                    sources.save_source(self._store, name, source)
            self._store.set_meta("settled", self._stamp(known))
        return reopened

    def _stamp(self, known: dict[str, Source]) -> str:
        """Changes with anything that `settle` depends on."""
        records = records_folder()
        count = sum(len(source.skipped_folders) for source in known.values())
        changed_at = modified_ns(records)
        return f"{count} {len(sources.claims(self._store))} {changed_at}"


def _skipped(known: dict[str, Source]) -> dict[str, dict[str, Source]]:
    """The transcripts of each folder that is not taken, newest first."""
    by_folder: dict[str, dict[str, Source]] = {}
    for name, source in sorted(known.items(), key=lambda item: item[1].signature, reverse=True):
        for folder in source.skipped_folders if source.signature else ():
            by_folder.setdefault(folder, {})[name] = source
    return by_folder


def _is_in(path: str, folder: str) -> bool:
    return paths.is_absolute(path) and paths.relative(path, "", [folder]) is not None
