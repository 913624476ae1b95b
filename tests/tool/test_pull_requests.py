import sys

from .toy import CORE, HEADER, make_repository, replace, write


def test_a_bundle_holds_a_patch_and_what_it_needs(toy):
    toy.git("config", "user.name", "A Sender")
    toy.run("bundle", "patches/toy/more/three.patch")
    folder = toy.root / "dist/bundles/toy/more/three"
    git = make_repository(toy.folder / "upstream", toy.upstream_files)
    git("am", "--keep-non-patch", folder / "patches.mbox")
    assert git("log", "-2", "--format=%an: %B") == (
        "A Sender: [Tag] Add more/three\n\nWhy.\n\nA Sender: [Tag] Add fixes/one\n\nWhy.\n\n"
    )
    core = (git.path / "python/toy/core.py").read_text()
    assert "V6 = 600\n" in core and "V30 = 30\n" in core
    description = (folder / "description.md").read_text()
    assert "def test_three():\n    assert core.V5 + core.V6 == 1100\n```" in description
    assert "- [Tag] Add fixes/one" in description


def test_bundling_an_unknown_patch_is_an_error(toy):
    assert "no series has a patch fixes/absent" in toy.fail("bundle", "fixes/absent")


def test_the_proof_finds_a_missing_need_and_an_idle_test(toy, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write(toy.patches, {"files/tests/test_three.py": HEADER + "def test_three(): pass\n"})
    replace(toy.patches / "files/tests/test_two.py", "import core", "import core, new")
    done = toy.script(sys.executable, "-m", "ci.patch_tests")
    assert done.returncode == 1
    assert done.stdout.splitlines()[-3:] == [
        "toy/fixes/one: ok",
        "toy/fixes/two: its tests fail with only the patches it needs",
        "toy/more/three: its tests pass without it",
    ]


def test_the_report_says_which_patches_apply_upstream(toy):
    moved_on = {"python/toy/core.py": CORE.replace("V30 = 30", "V30 = 31")}
    make_repository(toy.folder / "upstream", toy.upstream_files | moved_on)
    report = toy.script(sys.executable, "-m", "ci.upstream_report").stdout
    assert "| more/three | applies |" in report
    assert "| fixes/two | fixes/two.patch does not apply" in report
