import numpy as np
import pandas as pd
import pytest

from sparknlp_embed import (
    Settings,
    Vectors,
    embed,
    export,
    import_vectors,
    info,
    nightly,
    report,
    rollback,
)
from sparknlp_embed.errors import InputError
from tests.corpora import phrase_lines, query, write_lines


def test_an_imported_file_is_a_version_that_a_night_can_follow(spark, trained_store, tmp_path):
    file, store = tmp_path / "a.bin.gz", tmp_path / "store"
    export(trained_store, file, "word2vec-binary", limit=250)
    assert import_vectors(store, file, limit=200) == {"version": 1, "words": 200, "dimensions": 100}
    imported, trained = Vectors.load(store), Vectors.load(trained_store)
    assert imported.words == trained.words[:200]
    assert np.array_equal(imported.matrix, trained.matrix[:200])
    ids = set(query(info(store), "select id, token from vectors"))
    assert report(store)["report"] == info(store)["report"] is not None

    settings = Settings(training={"method": "svd"}, nightly={"settle_seconds": 0})
    summary = nightly(
        store, write_lines(tmp_path / "a.txt", phrase_lines(500)), settings, spark=spark
    )
    assert summary["version"] == 2 and ids < set(query(summary, "select id, token from vectors"))
    assert rollback(store)["version"] == 1


def test_a_bad_file_leaves_no_store(tmp_path):
    with pytest.raises(InputError, match="line 2"):
        import_vectors(
            tmp_path / "store", write_lines(tmp_path / "a.txt", ["a 1 2", "b 1", "c 1 2"])
        )
    assert not (tmp_path / "store").exists()


def test_keras_looks_words_up_by_their_ids(trained_store, tmp_path):
    import keras

    export(trained_store, tmp_path / "words.keras", "keras")
    model = keras.saving.load_model(tmp_path / "words.keras")
    words = (tmp_path / "words.vocabulary.txt").read_text().splitlines()
    ids = keras.layers.StringLookup(vocabulary=words, mask_token="")([["t3w4", "absent", ""]])
    stored = query(info(trained_store), "select id, vector from vectors where token = 't3w4'")[0]
    assert ids.numpy().tolist() == [[stored[0], 1, 0]]
    assert model(ids).numpy()[0].tolist() == [stored[1], [0] * 100, [0] * 100]
    loaded, trained = Vectors.load(tmp_path / "words.keras"), Vectors.load(trained_store)
    assert loaded.words == trained.words and np.array_equal(loaded.matrix, trained.matrix)
    with pytest.raises(InputError, match="part of a store"):
        export(trained_store, trained_store / "current.json")


def test_a_matrix_for_any_vocabulary_and_the_projectors_files(tmp_path):
    file = write_lines(tmp_path / "a.txt", ["cat 1 2", "dog 3 4.5"])
    vocabulary = write_lines(tmp_path / "words.txt", ["", "Dog", "emu", "cat"])
    assert export(file, tmp_path / "a.npy", "matrix", vocabulary=vocabulary)["coverage"] == 0.5
    assert np.load(tmp_path / "a.npy").tolist() == [[0, 0], [3, 4.5], [0, 0], [1, 2]]
    export(file, tmp_path / "board", "projector")
    from google.protobuf import text_format
    from tensorboard.plugins.projector import ProjectorConfig

    config = text_format.Parse(
        (tmp_path / "board/projector_config.pbtxt").read_text(), ProjectorConfig()
    )
    assert np.loadtxt(
        tmp_path / "board" / config.embeddings[0].tensor_path, delimiter="\t"
    ).tolist() == [[1, 2], [3, 4.5]]
    assert (tmp_path / "board" / config.embeddings[0].metadata_path).read_text() == "cat\ndog\n"
    assert Vectors.load(tmp_path / "board" / "vectors.tsv")["dog"].tolist() == [3, 4.5]


def test_the_embed_job_gives_each_document_its_vector(spark, trained_store, tmp_path):
    texts = ["T1W1 t2w2 absent", "absent", "t5w5 " * 40_000]
    corpus = write_lines(tmp_path / "a.txt", texts)
    export(trained_store, tmp_path / "a.vec")
    for source, weighting in (trained_store, "idf"), (tmp_path / "a.vec", "mean"):
        embed(source, tmp_path / weighting, corpus, weighting=weighting, spark=spark)
        table = pd.read_parquet(tmp_path / weighting)
        assert table["document_id"].tolist() == [f"{corpus}:{row}" for row in (1, 2, 3)]
        assert table[["tokens", "known_tokens"]].values.tolist() == [[3, 2], [1, 0], [40_000] * 2]
        vectors = Vectors.load(trained_store)
        assert np.allclose(np.stack(table["vector"]), vectors.embed(texts, weighting), atol=1e-6)
        assert np.allclose(table["vector"][2], vectors["t5w5"], atol=1e-3)
