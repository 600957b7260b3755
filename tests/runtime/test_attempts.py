from contextlib import nullcontext
from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest

from sparknlp_embed.errors import EmbedError, WorkerLostError
from sparknlp_embed.runtime.attempts import train_until_done
from sparknlp_embed.runtime.job_spec import JobSpec
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.store.location import Location


def train(folder, outcomes, retries):
    """Each attempt ends as `outcomes` says: lost, lost after it has saved, or done."""
    outcomes, saved = iter(outcomes.split()), []

    @dataclass(frozen=True, kw_only=True)
    class Saving(JobSpec):
        start: int = 0

        def resumed(self):
            return replace(self, start=len(saved)) if len(saved) != self.start else None

    def launch(spec, in_tasks):
        if (outcome := next(outcomes)) == "saved":
            saved.append(spec)
        if outcome != "done":
            raise WorkerLostError("worker 0 was killed.")
        with Reporter().writing(spec.staging, 0, seconds=60):
            pass

    spec = Saving(
        plan=None, staging=Location.parse(folder), timeout=1, interface=None, verbose=False
    )
    return train_until_done(spec, SimpleNamespace(launch=launch), False, retries, nullcontext)


def test_failures_are_counted_anew_from_each_checkpoint(tmp_path):
    finished, _ = train(tmp_path, "lost lost saved lost saved done", retries=2)
    assert (finished.start, finished.staging.name) == (2, "attempt-5")


@pytest.mark.parametrize(("outcomes", "retries"), [("saved", 0), ("saved lost lost", 2)])
def test_one_failure_more_than_the_retries_ends_training(tmp_path, outcomes, retries):
    with pytest.raises(EmbedError, match=f"was killed.\nThat was failure {retries + 1} in a row"):
        train(tmp_path, outcomes, retries)
