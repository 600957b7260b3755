from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from gensim.models import Word2Vec

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.training.batches import Feed, prefetched, shard
from sparknlp_embed.training.plan import Unit, default_epochs, keep_probabilities
from tests.corpora import clustered_lines


def chunks(plan, vocabulary, epoch=0, rank=0):
    blocks = list(Feed(plan, vocabulary, rank).epoch(epoch))
    return [
        np.concatenate([getattr(block, name)[: block.steps] for block in blocks])
        for name in ("words", "documents", "negatives")
    ]


def test_every_token_is_fed_once_the_tail_too(planned):
    lines = [*clustered_lines(7001), "t0w1 " * 100_003, "rare t0w1"]
    plan, vocabulary = planned(lines, min_count=2, sample=0)
    words, documents, _ = chunks(plan, vocabulary)
    tokens = np.array(vocabulary["token"].to_pylist())[words[documents >= 0]]
    expected = Counter(" ".join(lines).split())
    del expected["rare"]
    assert Counter(tokens.tolist()) == expected


def test_words_share_a_document_number_only_if_they_share_a_document(planned):
    plan, vocabulary = planned([f"d{n} " * (1 + n % 5) for n in range(60_000)], sample=0)
    assert len(plan.units) > 1
    words, documents, _ = chunks(plan, vocabulary)
    same_number = documents[..., 1:] == documents[..., :-1]
    same_word = (words[..., 1:] == words[..., :-1]) & (documents[..., 1:] >= 0)
    assert np.array_equal(same_number, same_word & (documents[..., :-1] >= 0))


def test_a_sorted_corpus_is_shuffled_anew_in_each_epoch(planned):
    plan, vocabulary = planned(clustered_lines(), sample=0)
    first, second = (chunks(plan, vocabulary, epoch)[0][0] for epoch in (0, 1))
    tokens = vocabulary["token"].to_pylist()
    assert len({tokens[row][:2] for row in first.ravel()}) >= 8
    assert not np.array_equal(first, second)


def test_subsampling_and_negatives_follow_word2vec(planned):
    lines = ["the " * 80 + "cat " * 16 + "sat " * 4] * 2000
    plan, vocabulary = planned(lines, sample=0.01)
    reference = Word2Vec(sample=0.01, min_count=1)
    reference.build_vocab([line.split() for line in lines])
    keep = [reference.wv.get_vecattr(word, "sample_int") / 2**32 for word in ("the", "cat", "sat")]
    counts = vocabulary["count"].to_numpy()
    np.testing.assert_allclose(keep_probabilities(counts, 0.01), keep, rtol=1e-5)
    words, documents, negatives = chunks(plan, vocabulary)
    np.testing.assert_allclose(np.bincount(words[documents >= 0]), counts * keep, rtol=0.03)
    shares = np.diff(reference.cum_table, prepend=0) / reference.cum_table[-1]
    np.testing.assert_allclose(np.bincount(negatives.ravel()) / negatives.size, shares, rtol=0.03)


@pytest.mark.parametrize("workers", [1, 3, 8, 200])
def test_shards_cover_the_epoch_and_balance_tokens(planned, workers):
    units = [Unit(f"0-0-{n // 7}", n % 7, 100 + 37 * n % 900) for n in range(100)]
    plan = replace(planned(["a b"])[0], units=units, workers=workers)
    shards = [shard(plan, 0, rank) for rank in range(workers)]
    assert Counter(unit for units in shards for unit in units) == Counter(units)
    for units in shards:
        assert abs(sum(unit.tokens for unit in units) - plan.tokens / workers) <= 1000


def test_documents_that_differ_from_the_manifest_are_an_error(planned):
    plan, vocabulary = planned(["a b c"])
    with pytest.raises(EmbedError, match="damaged"):
        chunks(replace(plan, units=[replace(plan.units[0], tokens=4)]), vocabulary)


def test_a_small_corpus_gets_more_epochs():
    assert [default_epochs(10**power) for power in (3, 6, 8)] == [50, 12, 3]


def test_prefetching_is_bounded_and_passes_errors_on():
    made = []

    def items():
        for number in range(1, 20):
            made.append(number)
            yield number
        raise OSError("gone")

    with pytest.raises(OSError, match="gone"):
        for number in prefetched(items(), 3):
            assert number <= len(made) <= number + 3
    assert number == 19
