import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anyshape import commits, series

from .toy import CORE, HEADER, contents, replace

NEW = "files/python/toy/new.py"


def test_a_patch_holds_its_message_and_edits_only(toy):
    assert (toy.patches / "series").read_text().split() == [
        "fixes/one.patch",
        "fixes/two.patch",
        "more/three.patch",
    ]
    message, diff = (toy.patches / "fixes/one.patch").read_text().split("\n---\n")
    assert message.endswith("File: python/toy/new.py\nFile: tests/test_one.py")
    assert "+V5 = 500" in diff and "index " not in diff and "NEW" not in diff
    assert (toy.patches / NEW).read_text() == HEADER + "NEW = 1\n"


def test_a_round_trip_changes_nothing(toy):
    before, head = contents(toy.patches), toy.work.word("rev-parse", "HEAD")
    shutil.rmtree(toy.work.path)
    toy.run("checkout")
    toy.run("export")
    assert contents(toy.patches) == before
    assert toy.work.word("rev-parse", "HEAD") == head
    assert toy.work.word("rev-list", "--count", "upstream..HEAD") == "3"
    assert (toy.package / "lib/libtoy.so").exists()
    assert "libtoy" not in toy.work("ls-files")


def test_an_edit_of_a_new_file_needs_no_commit(toy):
    before = contents(toy.patches)
    (toy.package / "new.py").write_text("NEW = 2\n")
    toy.run("export")
    assert contents(toy.patches) == before | {NEW: b"NEW = 2\n"}
    assert not commits.uncommitted(toy.work)


def test_a_deleted_new_file_leaves_its_patch(toy):
    (toy.package / "new.py").unlink()
    toy.run("export")
    assert not (toy.patches / NEW).exists()
    assert "new.py" not in (toy.patches / "fixes/one.patch").read_text()


@pytest.mark.parametrize("target", ["fixes/one", "[Tag] Add fixes/one"])
def test_a_fixup_is_folded(toy, target):
    toy.change(15, 1500)
    (toy.package / "extra.py").write_text("")
    toy.commit(f"fixup! {target}")
    toy.run("export")
    text = (toy.patches / "fixes/one.patch").read_text()
    assert "+V15 = 1500" in text and "File: python/toy/extra.py" in text
    assert toy.work.word("rev-list", "--count", "upstream..HEAD") == "3"


def test_an_amend_rewords_and_can_take_a_file(toy):
    toy.commit("amend! fixes/two\n\nBetter\n\nReason.\n\nFile: python/toy/new.py")
    toy.run("export")
    one, two, _ = series.load(toy.patches)
    assert two.prose == "Better\n\nReason." and "+V30 = 3000" in two.diff
    assert "python/toy/new.py" in two.files.keys() - one.files.keys()


def _overlapping_fixup(toy):
    replace(toy.package / "core.py", "V6 = 600", "V6 = 7")
    toy.commit("fixup! fixes/one")


def _crlf(toy):
    (toy.package / "core.py").write_bytes(CORE.replace("\n", "\r\n").encode())
    toy.commit_patch("fixes/four")


@pytest.mark.parametrize(
    "edit, message",
    [
        (lambda toy: toy.change(1, 2), "python/toy/core.py"),
        (lambda toy: (toy.package / "a b.py").write_text("1"), "python/toy/a b.py"),
        (lambda toy: (toy.package / "new.py").write_bytes(b"\0"), "binary"),
        (lambda toy: toy.commit("No trailer"), "Patch: topic/name"),
        (lambda toy: toy.commit("fixup! nothing"), "names no earlier patch"),
        (lambda toy: toy.commit_patch("fixes/one"), "two commits"),
        (lambda toy: toy.commit_patch("../outside"), "not a patch name"),
        (lambda toy: toy.commit("A\n\n---\n\nPatch: a/b"), "would cut the message"),
        (_overlapping_fixup, "--autosquash"),
        (_crlf, "CRLF"),
    ],
)
def test_what_cannot_be_exported_is_refused_and_kept(toy, edit, message):
    edit(toy)
    before = contents(toy.root)
    assert message in toy.fail("export")
    assert "not exported" in toy.fail("checkout")
    assert contents(toy.root) == before


def test_checkout_touches_only_what_changed(toy):
    untouched = (toy.package / "core.py").stat().st_mtime_ns
    (toy.patches / NEW).write_text("NEW = 3\n")
    toy.run("checkout")
    assert (toy.package / "new.py").read_text() == "NEW = 3\n"
    assert (toy.package / "core.py").stat().st_mtime_ns == untouched


def test_export_keeps_what_a_pull_brought(toy):
    (toy.patches / "fixes/pulled.patch").write_text("Pulled\n\nFile: python/toy/pulled.py\n")
    (toy.patches / "files/python/toy/pulled.py").write_text("PULLED = 1\n")
    replace(toy.patches / "series", "three.patch\n", "three.patch\nfixes/pulled.patch\n")
    replace(toy.patches / "fixes/one.patch", "Why.", "A better reason.")
    toy.change(15, 1500)
    toy.commit("fixup! fixes/one")
    toy.change(39, 0)
    toy.commit_patch("more/mine")
    assert "not exported" in toy.fail("checkout")
    toy.run("export")
    toy.run("export")
    toy.run("checkout")
    patches = series.load(toy.patches)
    assert [patch.name for patch in patches[3:]] == ["fixes/pulled", "more/mine"]
    assert patches[0].body == "A better reason." and "+V15 = 1500" in patches[0].diff
    assert (toy.package / "pulled.py").exists()


def test_export_refuses_to_undo_a_pull(toy):
    replace(toy.patches / NEW, "NEW = 1", "NEW = 'theirs'")
    replace(toy.package / "new.py", "NEW = 1", "NEW = 'ours'")
    before = contents(toy.root)
    assert "changed both" in toy.fail("export")
    assert contents(toy.root) == before


def test_a_cleared_cache_is_filled_again(toy):
    shutil.rmtree(toy.folder / "the cache" / toy.digest / "source")
    toy.run("checkout")
    assert (toy.package / "lib/libtoy.so").exists()


@pytest.mark.parametrize("crlf_wheel", [False, True])
def test_the_series_applies_to_wheels_of_either_line_end(toy, crlf_wheel):
    toy.pin("1.0", CORE, newline="\r\n" if crlf_wheel else "\n")
    shutil.rmtree(toy.work.path)
    toy.run("checkout")
    assert b"V5 = 500\nV6 = 600\n" in (toy.package / "core.py").read_bytes()


def test_any_text_survives_as_a_new_file(toy):
    @settings(max_examples=25, derandomize=True, deadline=None, database=None)
    @given(text=st.text("ab +-\\@\né\f"), name=st.sampled_from(["a.py", "a b.py", "é.py"]))
    def check(text, name):
        patch = series.Patch("a/b", "Subject", "Pending", [], [], files={name: text})
        assert toy.work("show", f"{commits.commit_series(toy.work, [patch])}:{name}") == text

    check()
