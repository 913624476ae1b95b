import shutil

from anyshape import series

from .toy import CORE, contents, replace


def test_the_series_moves_to_a_new_release(toy):
    toy.pin("2.0", "FIRST = 0\n" + CORE, commit="2" * 40)
    toy.run("rebase")
    toy.run("check")
    assert (toy.package / "core.py").read_text().startswith("FIRST = 0\n")
    assert "@@ -4,7 +4,7 @@" in (toy.patches / "fixes/one.patch").read_text()


def test_a_patch_that_upstream_took_is_dropped(toy):
    toy.change(15, 1500)
    toy.commit_patch("fixes/taken", "Needs: fixes/one")
    toy.change(22, 0)
    toy.commit_patch("fixes/later", "Needs: fixes/taken")
    toy.run("export")
    toy.pin("2.0", CORE.replace("V15 = 15", "V15 = 1500"))
    assert "fixes/taken has left the series" in toy.run("rebase")
    assert not (toy.patches / "fixes/taken.patch").exists()
    assert series.load(toy.patches)[-1].needs == ["fixes/one"]
    toy.run("check")


def test_a_conflict_stops_the_move_and_can_be_resolved(toy):
    toy.pin("2.0", CORE.replace("V30 = 30", "V30 = 31"))
    before = contents(toy.patches)
    assert "'[Tag] Add fixes/two' conflicts in python/toy/core.py" in toy.fail("rebase")
    assert "finish or abort" in toy.fail("export")
    assert "finish or abort" in toy.fail("checkout")
    assert contents(toy.patches) == before

    toy.work("checkout", "--theirs", "python/toy/core.py")
    toy.work("add", "--all")
    toy.work("-c", "core.editor=true", "rebase", "--continue")
    toy.run("export")
    assert "-V30 = 31\n+V30 = 3000" in (toy.patches / "fixes/two.patch").read_text()
    toy.run("check")


def test_an_aborted_move_loses_nothing(toy):
    before = contents(toy.patches)
    toy.pin("2.0", CORE.replace("V30 = 30", "V30 = 31"))
    toy.fail("rebase")
    toy.work("rebase", "--abort")
    (toy.patches / "upstream.toml").write_bytes(before["upstream.toml"])
    toy.run("checkout")
    toy.run("export")
    assert contents(toy.patches) == before


def test_a_move_needs_an_exported_work_tree(toy):
    toy.pin("2.0", CORE)
    replace(toy.package / "new.py", "1", "2")
    assert "not exported" in toy.fail("rebase")
    shutil.rmtree(toy.work.path)
    assert "old pin" in toy.fail("rebase")
