from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed.errors import EmbedError, WorkerLostError
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.store.location import Location
from sparknlp_embed.training.batches import Feed
from sparknlp_embed.training.checkpoints import Checkpoint, Checkpoints, Progress
from sparknlp_embed.training.communicator import Alone
from sparknlp_embed.training.loop import fit
from sparknlp_embed.training.model import make_model
from sparknlp_embed.training.plan import Units
from sparknlp_embed.training.schedule import Schedule
from tests.corpora import clustered_lines


def learn(plan, vocabulary, folder, blocks=None):
    """Train on from the checkpoint in `folder`, saving every round; stop short after `blocks`."""
    model, feed, whole = make_model(plan), Feed(plan, vocabulary), Feed(plan, vocabulary)

    def cut_short(start, replica):
        yield from islice(whole.blocks(start, replica), blocks)
        if blocks:
            raise InterruptedError

    feed.blocks = cut_short
    checkpoints = Checkpoints(plan, folder, Checkpoint.find(folder, plan), 0)
    losses = fit(model, feed, Alone(), checkpoints, Reporter())
    return losses, {name: array.tobytes() for name, array in model.state()}


@pytest.mark.parametrize(("method", "replicas"), [("skipgram", 1), ("skipgram", 2), ("glove", 1)])
def test_a_resumed_run_ends_as_one_that_never_stopped(planned, tmp_path, method, replicas):
    lines = clustered_lines(11_000)
    plan, vocabulary = planned(lines, method=method, epochs=3, replicas=replicas)
    merge_tokens = plan.tokens // replicas // 7
    plan = replace(plan, buffer_units=2, block_steps=1000, merge_tokens=merge_tokens)
    folder, places = Location.parse(tmp_path / "stopped"), []
    for _ in range(2):
        with pytest.raises(InterruptedError):
            learn(plan, vocabulary, folder, blocks=7)
        places.append(Checkpoint.find(folder, plan).progress.schedule.start)
        assert len(folder.children()) == 2
    assert 0 < places[0] < 1 < places[1] < 2
    assert learn(plan, vocabulary, folder) == learn(plan, vocabulary, folder.parent / "whole")


def test_other_workers_take_over_exactly_the_unfinished_units(planned, tmp_path):
    units = Units.of({f"part-{n}": [100 + 37 * n * g % 900 for g in range(7)] for n in range(70)})
    plan = replace(planned(["a b"])[0], units=units, buffer_units=4, merge_tokens=2000)
    folder = Location.parse(tmp_path / "checkpoints")

    @given(st.lists(st.tuples(st.integers(1, 9), st.floats(0, 0.9)), min_size=2, max_size=4))
    def check(crews):
        folder.delete()
        trained, done = Counter(), 0
        for workers, share in crews:
            own = replace(plan, workers=workers)
            found = Checkpoint.find(folder, own)
            schedule = found.progress.schedule if found else Schedule(own)
            left = [b for rank in range(workers) for b in schedule.buffers(rank)]
            assert trained + Counter(u for b in left for u in b.units) == Counter(range(490))
            assert schedule.start >= done - 4000 * 9 / plan.tokens
            last = max(schedule.first_round, int(share * schedule.rounds))
            trained.update(u for b in left if b.end * schedule.rounds <= last for u in b.units)
            schedule = replace(schedule, first_round=last)
            Checkpoints(own, folder, None, 0).save(Progress(schedule), [])
            done = schedule.start

    check()


def test_a_damaged_checkpoint_is_named(planned, tmp_path):
    plan, vocabulary = planned(clustered_lines(), epochs=2)
    folder = Location.parse(tmp_path / "checkpoints")
    with pytest.raises(InterruptedError):
        learn(plan, vocabulary, folder, blocks=3)
    (Checkpoint.find(folder, plan).folder / "input_vectors.npy").write_array(np.zeros(3))
    with pytest.raises(EmbedError, match=f"the checkpoint in {folder} is damaged"):
        learn(plan, vocabulary, folder)


def test_a_checkpoint_that_was_replaced_meanwhile_calls_for_another_attempt(planned, tmp_path):
    plan, folder = planned(["a b"])[0], Location.parse(tmp_path / "checkpoints")
    model, old_worker = make_model(plan), Checkpoints(plan, folder, None, 0)
    old_worker.save(Progress(Schedule(plan)), model.state())
    new_worker = Checkpoints(plan, folder, Checkpoint.find(folder, plan), 0)
    old_worker.save(Progress(Schedule(plan, 1)), model.state())
    with pytest.raises(WorkerLostError):
        new_worker.restore(model)
