import pytest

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
