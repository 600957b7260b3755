"""What every back end guarantees: a folder, SeaweedFS, Azurite, a GCS emulator and HDFS."""

import threading
from contextlib import suppress
from itertools import count

import numpy as np
import pyarrow as pa
import pytest

import sparknlp_embed as embed
from sparknlp_embed.errors import EmbedError, InputError, UnavailableError
from sparknlp_embed.store import lease
from sparknlp_embed.store.backends import backend_for, base, objects
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.pointers import reserve_number
from sparknlp_embed.store.writing import writing
from sparknlp_embed.threads import in_threads
from tests.corpora import input_files, phrase_lines
from tests.servers.fixtures import REMOTE

on_servers = pytest.mark.parametrize("storage", REMOTE, indirect=True)
on_s3 = pytest.mark.parametrize("storage", ["s3"], indirect=True)


def once(fate, wanted):
    """A rule that gives the first request for which `wanted` holds this fate."""
    numbers = count()
    return lambda method, path: (wanted(method, path) and next(numbers) == 0 and fate) or None


def test_listings_are_whole_without_folder_markers(storage):
    root, names = storage.root, ["top.txt", "day=1/a b+é%20#?.txt", "day=1/deep/b.txt", "day=10/c"]
    for name in names:
        (root / name).write_text("" if name == "day=10/c" else name)
    assert root.walk() == sorted(names)
    assert [child.name for child in root.children()] == ["day=1", "day=10", "top.txt"]
    assert [file.location for file in input_files(root)] == sorted(root / name for name in names)
    assert [file.location.name for file in input_files(root / "day=*/**/b.*")] == ["b.txt"]
    assert (root / names[1]).read_bytes().decode() == names[1]
    with (root / "day=10/c").open() as empty:
        assert empty.read() == b""
    (root / "day=1").delete()
    assert root.walk() == ["day=10/c", "top.txt"] and not (root / "day=1/deep/b.txt").exists()


def test_a_missing_file_is_not_found(storage):
    missing = storage.root / "missing"
    (storage.root / "missing.not").write_text("x")
    assert (missing.exists(), missing.children(), missing.read_tagged()) == (False, [], ("", None))
    for use in missing.read_bytes, missing.open, lambda: missing.move_to(storage.root / "b"):
        with pytest.raises(FileNotFoundError):
            use()
    missing.delete()


def test_arrays_and_tables_are_read_whole_and_in_part(storage):
    array = np.random.default_rng(0).random((50_000, 100), np.float32)
    (storage.root / "a.npy").write_array(array)
    (storage.root / "a.parquet").write_table(pa.table({"n": array[:, :4].ravel()}), 50_000)
    storage.faults.clear()
    assert np.array_equal((storage.root / "a.npy").read_array(), array)
    assert len(storage.faults.requests) <= 5  # for 20 MB
    assert np.array_equal((storage.root / "a.npy").read_array(3), array[:3])
    found = (storage.root / "a.parquet").read_table(row_groups=[2])["n"]
    assert np.array_equal(found, array[25_000:37_500, :4].ravel())


@pytest.mark.parametrize("largest", [10**9, 3])
def test_a_file_of_any_size_moves_over_another(storage, monkeypatch, largest):
    monkeypatch.setattr(objects, "LARGEST_SERVER_COPY", largest)
    source, target = storage.root / "a/file", storage.root / "b/file"
    for content in "old", "content":
        source.write_text(content)
        source.move_to(target)
    assert (source.exists(), target.read_bytes()) == (False, b"content")


def test_a_write_that_fails_halfway_leaves_the_old_content(storage):
    def blocks():
        yield b"new"
        raise OSError("stopped")

    (file := storage.root / "file").write_text("old")
    with pytest.raises(OSError, match="stopped"):
        file.write_blocks(blocks())
    assert (storage.root.children(), file.read_bytes()) == ([file], b"old")


def test_a_pointer_is_never_missing_or_partial_while_it_is_replaced(storage):
    (file := storage.root / "pointer").write_text("1")
    writer = threading.Thread(target=lambda: [file.write_text("1" * n) for n in range(2, 30)])
    writer.start()
    seen = {*file.read_bytes()}
    while writer.is_alive():
        seen |= {*file.read_bytes()} or {None}
    assert seen == {ord("1")}


@pytest.mark.parametrize("share", [0, 0.1])
def test_conditional_writes_lose_no_update(storage, share):
    file, storage.faults.share = storage.root / "counter", share

    def add(name):
        while True:
            text, tag = file.read_tagged()
            # A write whose reply was lost may be overtaken before it can be confirmed.
            if name in text.split() or file.write_if(f"{text} {name}", tag):
                return

    in_threads(add, names := [f"writer{number}" for number in range(8)])
    assert sorted(file.read_bytes().decode().split()) == names
    assert file.write_if("late", None) is None


def test_two_runs_that_start_together_never_both_commit(storage, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 3)
    for attempt in range(3):
        store, ready, numbers = Store(storage.root / str(attempt)), threading.Barrier(2), []

        def run(_, store=store, ready=ready, numbers=numbers):
            ready.wait()
            with suppress(EmbedError), writing(store) as (held, _):
                numbers.append(reserve_number(held))
                return ready.wait(30)  # until the other has given up
            return ready.wait(30)

        in_threads(run, range(2))
        assert numbers == [1]


@on_servers
def test_a_failing_server_is_waited_for_and_never_taken_for_not_found(storage, monkeypatch):
    (file := storage.root / "corpus.json").write_text("here")
    numbers = count()
    storage.faults.rule = lambda *_: 503 if next(numbers) < 6 else None
    assert file.exists() and storage.faults.failed == 6
    monkeypatch.setattr(base, "PATIENCE_SECONDS", 0)
    storage.faults.rule = lambda *_: 503
    for use in file.exists, file.read_bytes, lambda: input_files(storage.root):
        with pytest.raises(UnavailableError) as error:
            use()
        assert error.value.exit_status == 1


@pytest.mark.parametrize("storage", ["s3", "gs", "abfss"], indirect=True)
@pytest.mark.parametrize("fate", ["lost", 409])
def test_a_lease_outlasts_a_lost_reply_and_a_conflict(storage, fate):
    with lease.leased(storage.root / "_lock", []) as held:
        storage.faults.rule = once(fate, lambda method, _: method == "PUT")
        held.write(storage.root / "pointer", "mine")
    assert ((storage.root / "pointer").read_bytes(), storage.faults.failed) == (b"mine", 1)


@pytest.mark.parametrize("storage", ["s3", "gs", "abfss"], indirect=True)
def test_listing_ten_folders_takes_no_request_for_each(storage):
    for day in range(10):
        (storage.root / f"day={day}/a.txt").write_text("word")
    storage.faults.clear()
    assert len(input_files(storage.root)) == 10
    assert not [path for _, path in storage.faults.requests if "day" in path]
    assert len(storage.faults.requests) <= 10


@on_s3
def test_a_key_that_may_use_only_the_stores_prefix_works(storage, monkeypatch, tmp_path):
    (tmp_path / "a.vec").write_text("a 1 2\nb 3 4\n")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "narrow")
    backend_for.cache_clear()
    try:
        embed.import_vectors(store := storage.root.parent.uri + "/narrow/store", tmp_path / "a.vec")
        assert embed.Vectors.load(store).words == ["a", "b"]
        with pytest.raises(PermissionError):
            (storage.root / "outside").write_text("x")
    finally:
        backend_for.cache_clear()


@on_s3
def test_credentials_may_come_from_a_profile(storage, monkeypatch, tmp_path):
    profile = "[default]\naws_access_key_id=dummy-key\naws_secret_access_key=dummy-secret\n"
    (tmp_path / "credentials").write_text(profile)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    backend_for.cache_clear()
    (storage.root / "file").write_text("x")
    assert (storage.root / "file").read_bytes() == b"x"


@on_servers
def test_a_night_publishes_although_a_tenth_of_requests_fail(storage, spark):
    store, text = (storage.root / "store").uri, storage.root / "text"
    (text / "day=1/a.txt").write_text("\n".join(phrase_lines(800)))
    training = {"dimensions": 12, "epochs": 12, "sample": 0}
    settings = embed.Settings(training=training, nightly={"settle_seconds": 0})
    assert embed.nightly(store, text.uri, settings, spark=spark)["version"] == 1
    (text / "day=2/b.txt.gz").write_blocks(["\n".join(phrase_lines(100, seed=2)).encode()])
    storage.faults.share = 0.1
    summary = embed.nightly(store, spark=spark)
    storage.faults.share = 0
    assert (summary["outcome"], summary["version"], summary["documents"]) == ("published", 2, 900)
    assert storage.faults.failed > 10 and embed.verify(store)["damaged"] == []
    assert not [path for path in Location(store).walk() if "_staging" in path]


def test_hadoops_schemes_are_the_same_place():
    assert {Location.parse(f"{s}://b/k/") for s in ("s3", "S3A", "s3n")} == {Location("s3://b/k")}


def test_credentials_in_a_uri_are_refused_unsaid():
    with pytest.raises(InputError, match="AWS_SECRET_ACCESS_KEY") as error:
        Location.parse("s3a://key:hun/ter2@bucket/store")
    assert "ter2" not in str(error.value)


def test_a_scheme_without_the_guarantees_is_refused_with_the_reason():
    with pytest.raises(InputError, match="writes conditionally"):
        embed.prepare("ftp://127.0.0.1/store", __file__)


def test_one_slash_after_a_scheme_never_makes_a_local_folder():
    assert Location.parse("hdfs:/a//b/") == Location("hdfs:///a/b")
    assert Location.parse("file:/a/b") == Location.parse("file:///a/b") == Location("/a/b")
    for text in "s3:/bucket/a", "dbfs:/mnt/a", "s3:///a":
        with pytest.raises(InputError, match="nor a whole URI"):
            Location.parse(text)
