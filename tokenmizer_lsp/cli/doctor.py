"""`doctor`: where transcripts are sought, what was found there, and what is wrong."""

from __future__ import annotations

import json
import os
from typing import Any

from tokenmizer_lsp.assistants.catalog import HOOKED
from tokenmizer_lsp.assistants.registry import READERS
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.display import assistant_name, counted, printable
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.tokens import vocabulary
from tokenmizer_lsp.cli.arguments import verb_parser
from tokenmizer_lsp.cli.in_process import call
from tokenmizer_lsp.cli.verbs import EXIT_FAILED, VERBS
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.hooks.health import health, health_lines
from tokenmizer_lsp.ingest.discovery import Discovery


def main(argv: list[str]) -> int:
    given = verb_parser("doctor", VERBS["doctor"], json=True).parse_args(argv)
    memory = Memory(given.workspace)
    try:
        report = call(given.workspace, "status", {})
    except UserError as error:
        report = {"text": f"Problem:     {error}", "problems": [str(error)]}
    report["searched"] = _searched(memory, report.get("sources", []))
    report["assistants"] = [health(assistant) for assistant in HOOKED]
    report["problems"] += [text for one in report["assistants"] for text in one["problems"]]
    report["settingsFile"] = locations.settings_file()
    report["exactTokens"] = bool(vocabulary())
    report["text"] = "\n".join([report["text"], "", *_lines(report)])
    print(json.dumps(report, indent=2) if given.json else printable(report["text"]))
    return EXIT_FAILED if report["problems"] else 0


def _searched(memory: Memory, sources: list[dict[str, Any]]) -> list[dict[str, Any]]:
    discovery = Discovery(memory.checkout, memory.settings)
    ours = {source["path"] for source in sources}
    searched = []
    for reader in READERS:
        excluded = not memory.enabled or reader.assistant not in discovery.readers
        found = set() if excluded else {str(path) for path in reader.find(discovery.host)}
        searched.append(
            {
                "assistant": reader.assistant,
                "excluded": excluded,
                "folders": [str(folder) for folder in reader.folders(discovery.host)],
                "here": len(found & ours),
                "elsewhere": len(found - ours),
            }
        )
    return searched


def _lines(report: dict[str, Any]) -> list[str]:
    lines = ["Where transcripts are sought:"]
    for one in report["searched"]:
        existing = [folder for folder in one["folders"] if os.path.isdir(folder)]
        where = ", ".join(existing or one["folders"][:1]) or "the repository"
        if one["excluded"]:
            finding = "not read, by a setting"
        elif one["here"] or one["elsewhere"]:
            finding = f"{counted(one['here'], 'transcript')} of this repository in {where}"
            if one["elsewhere"]:
                finding += f"; {one['elsewhere']:,} skipped, as recorded in other folders"
        else:
            finding = f"nothing in {where}"
        lines.append(f"  {assistant_name(one['assistant']):17}{finding}")
    unknown = [source for source in report.get("sources", []) if "unknown" in source["skipped"]]
    if unknown:
        lines += ["", "Records of unknown kinds were skipped, and the rest read:"]
        lines += [f"  {source['path']}: {'; '.join(source['examples'])}" for source in unknown[:10]]
    lines += ["", "Which assistants get the memory back:"]
    for one in report["assistants"]:
        told = [*health_lines(one), *(f"Problem: {text}" for text in one["problems"])]
        lines.append(f"  {assistant_name(one['assistant']):17}" + f"\n{'':19}".join(told))
    tokens = "tiktoken" if report["exactTokens"] else "estimated: litellm's vocabulary is missing"
    server = "running" if report.get("watching") else "not running, so each command catches up"
    return [
        *lines,
        "",
        f"Settings:    {report['settingsFile']}",
        f"Tokens:      {tokens}",
        f"Server:      {server}",
    ]
