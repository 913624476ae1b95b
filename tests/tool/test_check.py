import pytest

from .toy import HEADER, replace, write


def test_a_sound_series_passes(either_toy):
    assert either_toy.run("check") == "toy: no problems\n"


@pytest.mark.parametrize(
    "path, old, new, message",
    [
        ("series", "fixes/two.patch\n", "", "fixes/two.patch is not in the series"),
        ("series", "two", "absent", "fixes/absent.patch, which is missing"),
        ("series", "two", "one", "fixes/one.patch twice"),
        ("series", "fixes/two.patch", "fixes/two.patch -p0", "series, line 2"),
        ("fixes/one.patch", "File: python/toy/new.py\n", "", "new.py has no owner"),
        ("fixes/one.patch", "toy/new.py", "toy/gone.py", "gone.py, which is missing"),
        ("fixes/two.patch", "test_two", "test_one", "owned by both"),
        ("fixes/two.patch", "Upstream-Status: Pending\n", "", "needs an Upstream-Status"),
        ("fixes/two.patch", "Pending", "Soon", "needs an Upstream-Status"),
        ("fixes/two.patch", "Why.\n\n", "", "no body"),
        ("fixes/two.patch", "@@ -28,7 +28,7", "@@ -29,7 +29,7", "fixes/two.patch is stale"),
        ("fixes/one.patch", "https://example.invalid/1", "#1", "not an address"),
        ("fixes/one.patch", "Pending", "Pending\nNeeds: fixes/two", "not before it"),
        ("more/three.patch", "Needs: fixes/one\n", "", "more/three: with only what it needs"),
        ("files/python/toy/new.py", HEADER, "", "licence header"),
        ("upstream.toml", "1" * 40, "2" * 40, "gitlink toy-submodule differs"),
        ("upstream.toml", "[sha256]", "subject = 'Fix.*'\n[sha256]", "subject does not match"),
        ("upstream.toml", "revision = 3", 'revision = "3"', "revision must be of type int"),
        ("upstream.toml", "revision = 3", "revisoin = 3", "revisoin"),
        ("upstream.toml", "revision = 3", "revision 3", "line 5"),
        ("upstream.toml", 'any = "', 'any = "../', "hexadecimal"),
    ],
)
def test_a_fault_is_named(toy, path, old, new, message):
    replace(toy.patches / path, old, new)
    assert message in toy.fail("check")


def test_export_refreshes_a_stale_patch(toy):
    replace(toy.patches / "fixes/two.patch", "@@ -28,7 +28,7", "@@ -29,7 +29,7")
    toy.run("checkout")
    toy.run("export")
    toy.run("check")


def test_size_is_a_warning_and_tests_do_not_count(toy):
    write(toy.patches, {"files/tests/test_one.py": HEADER + "def test_a(): pass\n" * 900})
    assert "warning" not in toy.run("check")
    write(toy.patches, {"files/python/toy/new.py": HEADER + "A = 1\n" * 900})
    assert "warning: fixes/one: it changes 903 lines" in toy.run("check")
