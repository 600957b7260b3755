"""A store of release 4da8cff is read again if, and only if, today's tokenizer changes its words."""

import shutil
import tarfile
from pathlib import Path

import pytest
from filelock import FileLock

import sparknlp_embed as embed
from tests.corpora import snapshot, stored_documents, word_counts, write_rows
from tests.released.make_word_stores import HOME


@pytest.fixture
def home():
    with FileLock(f"{HOME}.lock"):
        shutil.rmtree(HOME, ignore_errors=True)
        with tarfile.open(Path(__file__).with_name("version_1_words.tar.xz")) as archive:
            archive.extractall(HOME, filter="data")
        yield HOME
        shutil.rmtree(HOME)


def test_a_store_that_dropped_emoji_says_so_and_is_trained_anew(home, spark, caplog):
    store = home / "emoji"
    before = snapshot(store)
    plan = embed.nightly(store, dry_run=True, spark=spark)
    assert (plan["decision"], plan["changed"]) == ("from_scratch", [str(home / "emoji.txt")])
    assert snapshot(store) == before and "😍" not in embed.Vectors.load(store)

    summary = embed.nightly(store, spark=spark)
    assert "other words of 5 stored document(s)" in caplog.text
    assert (summary["version"], summary["reason"]) == (2, "the tokenizer changed")
    assert "😍" in embed.Vectors.load(store)
    assert embed.nightly(store, spark=spark)["version"] == 2


def test_words_that_are_only_respelled_are_noticed(home, spark):
    assert {*word_counts(embed.info(home / "turkish"))} == {"ilik", "su", "kir", "evi"}
    assert {*word_counts(embed.prepare(home / "turkish", spark=spark))} == {
        "ılık",
        "su",
        "kır",
        "evi",
    }


def test_an_unaffected_store_is_compared_once_and_keeps_its_parts(home, spark, caplog):
    caplog.set_level("INFO")
    before = snapshot(home / "german" / "documents")
    for _ in range(2):
        embed.prepare(home / "german", spark=spark)
    assert snapshot(home / "german" / "documents") == before
    assert caplog.text.count("new rules for words") == 1
    assert caplog.text.count("The corpus is up to date") == 2


def test_lists_go_on_being_joined_until_the_user_asks_for_tokens(home, spark):
    store, more = home / "lists", write_rows(home / "more.jsonl", [{"text": ["SKU-18"]}])
    documents = stored_documents(embed.prepare(store, more, spark=spark))
    assert sorted(documents.values()) == [["olive", "oil", "sku", "17"], ["sku", "18"]]
    summary = embed.prepare(store, (), embed.Settings(input={"lists": "tokens"}), spark=spark)
    assert {*word_counts(summary)} == {"Olive oil", "SKU-17", "SKU-18"}


def test_a_classifier_whose_words_change_is_trained_again_once(home, spark):
    assert [embed.train_classifier(home / "code", spark=spark)["version"] for _ in "12"] == [2, 2]
