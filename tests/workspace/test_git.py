"""Running git where the repository, the current folder or an argument could start a program."""

import os
import subprocess

import pytest

from tokenmizer_lsp.workspace.git import run_git


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "-q")
    (tmp_path / "café.py").write_text("one\n")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-qm", "First")
    return tmp_path


def marking_program(path):
    path.write_text(f"#!/bin/sh\ntouch '{path}.ran'\ncat\n")
    path.chmod(0o755)
    return path.with_name(path.name + ".ran")


def test_programs_that_the_repository_configures_are_not_run(repository):
    marker = marking_program(repository / "program")
    (repository / ".gitattributes").write_text("*.py filter=own diff=own\n")
    for name in ("filter.own.clean", "diff.own.textconv", "diff.external", "core.fsmonitor"):
        git(repository, "config", name, str(repository / "program"))
    (repository / "café.py").write_text("two\n")
    assert "+two" in run_git(repository, "diff", revisions=["HEAD"], paths=["café.py"])
    assert "+one" in run_git(repository, "log", "-p")
    assert not marker.exists()


def test_a_git_in_the_current_folder_is_not_run(repository, monkeypatch):
    marker = marking_program(repository / "git")
    monkeypatch.chdir(repository)
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", os.environ["PATH"]]))
    assert run_git(repository, "log", "--format=%s") == "First\n"
    assert not marker.exists()


def test_a_revision_or_a_path_cannot_become_an_option(repository):
    assert run_git(repository, "log", revisions=["--output=written"]) is None
    assert run_git(repository, "log", paths=["--output=written"]) == ""
    assert not (repository / "written").exists()


def test_without_git_there_is_no_answer(repository, monkeypatch):
    monkeypatch.setenv("PATH", str(repository))
    assert run_git(repository, "log") is None
