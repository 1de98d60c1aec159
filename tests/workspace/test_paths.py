import pytest

from tokenmizer_lsp.workspace import paths
from tokenmizer_lsp.workspace.paths import relative


@pytest.mark.parametrize(
    "spelling",
    [
        r"C:\Users\Zoë\my app\src\a.py",
        "c:/users/zoë/my app/src/a.py",
        "file:///c%3A/Users/Zo%C3%AB/my%20app/src/a.py",
        "file:///C:/Users/Zoë/my app/src/a.py",
        r"\\?\C:\Users\Zoë\my app\src\a.py",
        "/c/Users/Zoë/my app/src/a.py",
        "/mnt/c/Users/Zoë/my app/src/a.py",
        r"..\src\a.py",
    ],
)
def test_every_windows_spelling_is_one_file(spelling):
    root = r"C:\Users\Zoë\my app"
    assert relative(spelling, root + r"\tests", [root]) == "src/a.py"


@pytest.mark.parametrize(
    ("path", "cwd", "expected"),
    [
        ("/code/app/a.py", "", "a.py"),
        ("/code/app", "", ""),
        ("/code/app/", "", ""),
        (".", "/code/app/web", "web"),
        ("./a.py", "/code/app/web", "web/a.py"),
        ("../a.py", "web", "a.py"),
        ("/code/app/.trees/fix/a.py", "", "a.py"),
        ("/code/app-two/a.py", "", None),
        ("/code/App/a.py", "", None),
        ("/code/app/../secret", "", None),
        ("../secret", "", None),
        ("a.py", "/elsewhere", None),
        ("~/a.py", "/code/app", None),
        ("https://example.com/a.py", "/code/app", None),
        ("file://other-host/code/app/a.py", "", None),
        ("a\0.py", "/code/app", None),
    ],
)
def test_a_path_is_placed_under_the_deepest_root_or_nowhere(path, cwd, expected):
    assert relative(path, cwd, ["/code/app", "/code/app/.trees/fix"]) == expected


def test_macos_calls_its_temporary_folders_by_two_names():
    assert relative("/private/tmp/app/a.py", "", ["/tmp/app"]) == "a.py"


def test_a_remote_uri_names_a_path_of_its_own_machine():
    assert paths.from_uri("vscode-remote://wsl%2Bubuntu/home/a%20b") == "/home/a b"


def test_where_case_is_ignored_a_name_takes_the_disks_spelling(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "_IGNORES_CASE", True)
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/cart.py").touch()
    assert paths.as_on_disk(tmp_path, "LIB/Cart.py") == "lib/cart.py"
    assert paths.as_on_disk(tmp_path, "Lib/New/File.py") == "lib/New/File.py"
