import pytest

from .toy import Toy


@pytest.fixture
def make_toy(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("ANYSHAPE_CACHE", str(tmp_path / "the cache"))

    def make(kind):
        toy = Toy(tmp_path, capfd, kind)
        monkeypatch.chdir(toy.root)
        return toy

    return make


@pytest.fixture
def toy(make_toy):
    """A project that is pinned to a wheel, with three patches checked out."""
    return make_toy("wheel").add_series()


@pytest.fixture(params=["wheel", "sdist"])
def either_toy(make_toy, request):
    return make_toy(request.param).add_series()
