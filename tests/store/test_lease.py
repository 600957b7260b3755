import pytest

from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.store import lease
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.pointers import reserve_number
from sparknlp_embed.store.writing import writing


@pytest.fixture
def root(storage, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 1.5)
    return storage.root


def test_a_live_holder_turns_others_away_and_a_finished_one_does_not(root):
    with lease.leased(root / "_lock", []) as first:
        with (
            pytest.raises(EmbedError, match=r"another run \(process"),
            lease.leased(root / "_lock", []),
        ):
            pass
        first.write(root / "pointer", "first")
    with lease.leased(root / "_lock", [root / "pointer"]) as second:
        second.write(root / "pointer", "second")
    assert (root / "pointer").read_bytes() == b"second"


def test_a_silent_holder_is_replaced_and_can_commit_nothing(root, monkeypatch):
    pointer, stale = root / "pointer", lease.Lease(root / "_lock")
    stale.acquire([pointer])
    stale.write(pointer, "old")
    with lease.leased(root / "_lock", [pointer]):
        with pytest.raises(EmbedError, match="taken over"):
            stale.write(pointer, "stale")
        monkeypatch.setattr(stale, "check", lambda: None)  # as if it was paused just after checking
        with pytest.raises(EmbedError, match="taken over"):
            stale.write(pointer, "stale")
        stale.release()
        assert b"process" in (root / "_lock").read_bytes()
    assert pointer.read_bytes().strip() == b"old"


def test_a_stale_run_deletes_nothing_of_its_successor(s3_bucket):
    store = Store(Location(f"{s3_bucket}/stale"))
    theirs = store.staging / "theirs" / "part"
    with pytest.raises(EmbedError, match="taken over"), writing(store) as (held, _):
        lock = store.root / "_lock"
        while not lock.write_if('{"holder": "another"}', lock.read_tagged()[1]):
            pass
        theirs.write_text("in progress")
        reserve_number(held)
    assert theirs.exists() and not store.history_file.exists()


def test_a_server_that_ignores_conditions_is_refused(tmp_path, monkeypatch):
    def write_regardless(file, text, tag):
        file.write_text(text)
        return text

    monkeypatch.setattr(Location, "write_if", write_regardless)
    with pytest.raises(InputError, match="ignores conditional writes"):
        lease.Lease(Location(str(tmp_path / "_lock"))).acquire([])
