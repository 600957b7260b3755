"""Which documents `forget` finds, and when it refuses to go on."""

import pytest

import sparknlp_embed as embed
from sparknlp_embed import Settings
from sparknlp_embed.errors import HeldBackError, InputError
from tests.corpora import phrase_lines, write_lines
from tests.traces import traces

pytestmark = pytest.mark.cluster

NAME = "zlatkovic"


def small_store(folder, spark, lines, **sections):
    write_lines(folder / "text" / "1.txt", [*lines, *phrase_lines(200, 1)])
    settings = Settings(training={"method": "svd", "dimensions": 4}, **sections)
    embed.train(folder / "store", folder / "text", settings, spark=spark)
    return folder / "store"


def test_a_word_is_found_as_it_is_written(spark, tmp_path):
    lines = ["Manning rang", "a man came", "Will Zlatkovic wrote", "Zlatkovic Anna called"]
    lines += [f"{NAME} jo@example.org", "mail al@example.org", "张伟大约三点到"]
    text = {"stemming": True, "stop_words": "english", "mask": "emails"}
    store = small_store(tmp_path, spark, lines, text=text)
    words = ["Manning", "Will Zlatkovic", "jo@example.org", "张伟"]
    found = embed.forget(store, words=words, dry_run=True, spark=spark)["document_ids"]
    assert sorted(int(name.rpartition(":")[2]) for name in found) == [1, 3, 5, 7]
    assert embed.forget(store, words=words, spark=spark)["documents"] == 4
    assert embed.info(store)["documents"] == 203


def test_the_whole_corpus_is_not_erased(spark, tmp_path):
    store = small_store(tmp_path, spark, ["one more"])
    words = ["more", *embed.Vectors.load(store).words]
    with pytest.raises(InputError, match="all of the corpus"):
        embed.forget(store, words=words, force=True, spark=spark)
    assert embed.status(store)["unfinished_erasure"] is None
    assert embed.nightly(store, spark=spark)["outcome"] == "unchanged"


def test_a_default_id_does_not_pass_to_the_next_line(spark, tmp_path):
    store = small_store(tmp_path, spark, [f"{NAME} wrote", "another person"])
    file = write_lines(tmp_path / "text" / "1.txt", ["another person", *phrase_lines(200, 1)])
    assert embed.forget(store, f"{file}:1", spark=spark)["documents"] == 1
    assert embed.prepare(store, spark=spark)["documents"] == 201 and traces(store, NAME) == []


def test_an_erasure_does_not_publish_what_the_gate_has_held_back(spark, tmp_path):
    more = write_lines(tmp_path / "text" / "2.txt", phrase_lines(2000, 2))
    store = small_store(tmp_path, spark, [f"{NAME}@example.org"], nightly={"settle_seconds": 0})
    more.unlink()
    for settings in Settings(text={"mask": "emails"}), None:
        with pytest.raises(HeldBackError):
            embed.nightly(store, settings=settings, spark=spark)
    assert embed.info(store)["version"] == 1
    embed.forget(store, force=True, spark=spark)
    assert embed.info(store)["version"] > 1 and traces(store, NAME) == []


def test_ids_are_read_from_a_spreadsheet_and_one_that_is_not_found_is_an_error(spark, tmp_path):
    store = small_store(tmp_path, spark, [f"{NAME} wrote", f"{NAME} rang", f"{NAME} came"])
    file, listed = tmp_path / "text" / "1.txt", tmp_path / "ids.csv"
    listed.write_text(f'ID,\r\n"{file}:1",\r\n,\r\n{file}:2;\r\n', encoding="utf-8-sig")
    assert embed.forget(store, ids_file=listed, spark=spark)["documents"] == 2
    with pytest.raises(InputError, match="1 of 2 id"):
        embed.forget(store, [f"{file}:3", f"{NAME}-typo"], spark=spark)
    assert traces(store, NAME) == [] and embed.status(store)["worst_exit_status"] == 2


def test_the_name_of_a_deleted_file_is_not_kept(spark, tmp_path):
    file = write_lines(tmp_path / "text" / f"{NAME}.txt", [f"{NAME} wrote"] * 5)
    store = small_store(tmp_path, spark, [], input={"window_days": 9})
    file.unlink()
    embed.prepare(store, spark=spark)
    embed.forget(store, words=NAME, spark=spark)
    assert traces(store, NAME) == []


def test_a_file_that_was_unreadable_before_an_erasure_is_no_news_after_it(spark, tmp_path):
    store = small_store(tmp_path, spark, [f"{NAME} wrote"], nightly={"settle_seconds": 0})
    (tmp_path / "text" / "bad.txt").write_bytes(b"caf\xe9\n" * 9)
    with pytest.raises(InputError, match="set aside"):
        embed.nightly(store, spark=spark)
    embed.forget(store, words=NAME, spark=spark)
    assert embed.nightly(store, spark=spark)["outcome"] == "unchanged"
    assert "encoding" in embed.status(store)["quarantine"][0]["reason"]
