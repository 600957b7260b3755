from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from gensim.models import Word2Vec

from sparknlp_embed.errors import EmbedError
from sparknlp_embed.threads import made_ahead
from sparknlp_embed.training.batches import Feed
from sparknlp_embed.training.cell_chunks import CellChunks
from sparknlp_embed.training.methods import default_epochs
from sparknlp_embed.training.objectives import _pair_weights
from sparknlp_embed.training.plan import StepSettings, Units
from sparknlp_embed.training.schedule import Schedule
from sparknlp_embed.training.subsampling import keep_probabilities
from sparknlp_embed.training.warm_start.replay import _with_replay
from tests.corpora import clustered_lines


def chunks(plan, vocabulary, epoch=0, cores=1):
    feed = Feed(replace(plan, epochs=epoch + 1, cores=cores), vocabulary)
    blocks = feed.blocks(Schedule(feed.plan, epoch))
    arrays = ([array[: block.steps] for array in block.batches] for block in blocks)
    return list(map(np.concatenate, zip(*arrays, strict=True)))


def test_every_token_is_fed_once_the_tail_too(planned):
    lines = [*clustered_lines(7001), "t0w1 " * 100_003, "rare t0w1"]
    plan, vocabulary = planned(lines, min_count=2, sample=0)
    words, documents, _ = chunks(plan, vocabulary)
    tokens = np.array(vocabulary["token"].to_pylist())[words[documents >= 0]]
    expected = Counter(" ".join(lines).split())
    del expected["rare"]
    assert Counter(tokens.tolist()) == expected


def test_a_replayed_row_group_leaves_out_its_few_copies_of_the_parts_spam(planned):
    lines = [
        " ".join(map("w{}".format, row))
        for row in np.random.default_rng(0).integers(5000, size=(4000, 20))
    ]
    spam = "congratulations you have won a prize at our casino"
    plan, vocabulary = planned([*[spam] * 45, *lines, *[spam] * 5], sample=0)
    last = plan.units.select(plan.units.row_groups == 1)
    casino = vocabulary["token"].to_pylist().index("casino")
    for is_bounded, copies in (False, 5), (True, 0):
        words, documents, _ = chunks(
            replace(plan, units=last, bound_repeats=is_bounded), vocabulary
        )
        assert np.count_nonzero(words[documents >= 0] == casino) == copies


def test_a_large_replay_comes_from_few_parts():
    units = Units.of({f"part{number}": [65_536] * 20 for number in range(1000)})
    chosen = _with_replay(units, units.files[50:], replay=1, seed=0)
    assert len(chosen) == 2000 and len(set(chosen.file_of)) == 100


def test_words_share_a_document_number_only_if_they_share_a_document(planned):
    plan, vocabulary = planned([f"d{n} " * (1 + n % 5) for n in range(60_000)], sample=0)
    assert len(plan.units) > 1
    words, documents, _ = (a.reshape(-1, plan.segment_length) for a in chunks(plan, vocabulary))
    same_number = documents[..., 1:] == documents[..., :-1]
    same_word = (words[..., 1:] == words[..., :-1]) & (documents[..., 1:] >= 0)
    assert np.array_equal(same_number, same_word & (documents[..., :-1] >= 0))


@pytest.mark.parametrize("window", [1, 5, 7])
def test_every_pair_of_a_session_has_its_whole_weight_in_every_epoch(planned, window):
    sessions = [[f"s{n}i{place}" for place in range(1 + n % 30)] for n in range(60)]
    plan, vocabulary = planned(map(" ".join, sessions), sample=0, window=window)
    plan, items = replace(plan, sessions=True), vocabulary["token"].to_pylist()
    expected = {
        (first, second): (window + 1 - abs(b - a)) / window
        for session in sessions
        for (a, first), (b, second) in permutations(enumerate(session), 2)
        if abs(b - a) <= window
    }
    for epoch in range(3):
        words, documents, _ = (
            a.reshape(-1, plan.chunk_length) for a in chunks(plan, vocabulary, epoch)
        )
        weights, found = np.asarray(_pair_weights(documents, StepSettings.of(plan))), Counter()
        for chunk, a, b in np.argwhere(weights):
            found[items[words[chunk, a]], items[words[chunk, b]]] += weights[chunk, a, b]
        assert found == pytest.approx(expected)


def test_a_sorted_corpus_is_shuffled_anew_in_each_epoch(planned):
    plan, vocabulary = planned(clustered_lines(), sample=0)
    first, second = (chunks(plan, vocabulary, epoch)[0][0] for epoch in (0, 1))
    tokens = vocabulary["token"].to_pylist()
    assert len({tokens[row][:2] for row in first.ravel()}) >= 8
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("exponent", [0.75, -0.5])
def test_subsampling_and_negatives_follow_word2vec(planned, exponent):
    lines = ["the " * 80 + "cat " * 16 + "sat " * 4] * 2000
    plan, vocabulary = planned(lines, sample=0.01, negative_exponent=exponent)
    reference = Word2Vec(sample=0.01, min_count=1, ns_exponent=exponent)
    reference.build_vocab([line.split() for line in lines])
    keep = [reference.wv.get_vecattr(word, "sample_int") / 2**32 for word in ("the", "cat", "sat")]
    counts = vocabulary["count"].to_numpy()
    np.testing.assert_allclose(keep_probabilities(counts, 0.01), keep, rtol=1e-5)
    words, documents, noise = chunks(plan, vocabulary)
    np.testing.assert_allclose(np.bincount(words[documents >= 0]), counts * keep, rtol=0.03)
    shares = np.diff(reference.cum_table, prepend=0) / reference.cum_table[-1]
    np.testing.assert_allclose(
        np.bincount(words.ravel(), noise.ravel()) / noise.size, shares, rtol=0.03
    )


@pytest.mark.parametrize("workers", [1, 3, 8, 200])
def test_shards_cover_the_epoch_and_balance_tokens(planned, workers):
    units = Units.of({f"part-{n}": [100 + 37 * n * g % 900 for g in range(7)] for n in range(40)})
    plan = replace(planned(["a b"])[0], units=units, workers=workers)
    shards = [[u for b in Schedule(plan).buffers(rank) for u in b.units] for rank in range(workers)]
    assert sorted(unit for shard in shards for unit in shard) == list(range(280))
    for shard in shards:
        assert abs(units.tokens[shard].sum() - plan.tokens / workers) <= 1000


def test_each_replica_draws_from_all_of_a_sorted_corpus(planned):
    """Or words of different parts would never be each other's negatives."""
    units = Units.of({f"part-{n}": [1000] * 20 for n in range(8)})
    plan = replace(planned(["a b"])[0], units=units, replicas=8)
    for replica in range(8):
        (buffer,) = Schedule(plan).buffers(replica)
        assert len(set(units.file_of[buffer.units])) >= 6


def test_batches_do_not_depend_on_the_threads_that_make_them(planned):
    plan, vocabulary = planned(clustered_lines(11_000), device="gpu")
    plan = replace(plan, buffer_units=1)
    by_one, by_five = chunks(plan, vocabulary), chunks(plan, vocabulary, cores=5)
    assert all(map(np.array_equal, by_one, by_five, strict=True))


def test_each_cell_is_fed_with_its_weight_on_average(planned):
    plan, vocabulary = planned(clustered_lines(30, topics=2), method="glove", x_max=5)
    feed, generator = CellChunks(plan, vocabulary), np.random.default_rng(0)
    weights, logarithms = np.zeros((2, 60, 60))
    for _ in range(2000):
        rows, columns, targets, own = feed.batches([feed.read(0, generator)], generator)
        np.add.at(weights, (rows, columns), own / 2000)
        logarithms[np.broadcast_to(rows, own.shape)[own > 0], columns[own > 0]] = targets[own > 0]
    row_ids, column_ids, values = map(np.array, (plan.source / plan.units.files[0]).read_table())
    cells = row_ids - 2, column_ids - 2
    assert values.min() < 0.2 and values.max() > 5 and np.count_nonzero(weights) == len(values)
    np.testing.assert_allclose(weights[cells], np.minimum(values / 5, 1) ** 0.75, rtol=0.1)
    np.testing.assert_allclose(logarithms[cells], np.log(values), atol=1e-6)


@pytest.mark.parametrize("method", ["skipgram", "glove"])
def test_a_file_that_differs_from_the_manifest_is_an_error(planned, method):
    plan, vocabulary = planned(["a b c"], method=method)
    with pytest.raises(EmbedError, match="damaged"):
        chunks(replace(plan, units=replace(plan.units, tokens=np.array([4]))), vocabulary)


def test_a_small_corpus_gets_more_epochs():
    assert [default_epochs(10**power) for power in (3, 6, 8)] == [50, 11, 3]


def test_prefetching_is_bounded_and_passes_errors_on():
    made = []

    def make(number):
        made.append(number)
        if number == 20:
            raise OSError("gone")
        return number

    with pytest.raises(OSError, match="gone"):
        for number in made_ahead(make, range(1, 100), 3):
            assert number in made and max(made) <= number + 3
    assert number == 19


def test_one_document_in_200_is_held_out_in_every_epoch(planned):
    lines = [f"d{number} " * 50 for number in range(10_000)]
    plan, vocabulary = planned(lines, sample=0, epochs=2)
    seen = [set(), set()]
    for block in Feed(plan, vocabulary).blocks(Schedule(plan)):
        words, documents, _ = (array[: block.steps] for array in block.batches)
        seen[block.round[0]].update(np.unique(words[documents >= 0]).tolist())
    assert seen[0] == seen[1] and 30 < 10_000 - len(seen[0]) < 70
    assert not planned(lines, hold_out=False)[0].hold_out
