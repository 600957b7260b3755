import pytest

from sparknlp_embed import Settings, features, prepare
from sparknlp_embed.config.training import TrainingSettings
from sparknlp_embed.runtime.job_spec import Resources
from sparknlp_embed.store.layout import Store
from sparknlp_embed.training.driver import plan_training
from sparknlp_embed.training.methods import method_named
from tests.corpora import write_lines


@pytest.fixture
def planned(spark, tmp_path):
    """Prepare lines of text, and give the plan and the vocabulary for training on them."""

    def plan(lines, min_count=1, **training):
        corpus, training = (
            tmp_path / "corpus.txt",
            TrainingSettings(bound_repeats=False, **training),
        )
        if not corpus.exists():
            write_lines(corpus, lines)
        reads_cells = method_named(training.method).reads_cells
        stage = features if reads_cells else prepare
        stage(
            tmp_path / "store", corpus, Settings(vocabulary={"min_count": min_count}), spark=spark
        )
        store, _ = Store.open(tmp_path / "store")
        cells = store.features("cooccurrence") if reads_cells else None
        resources = Resources(training.workers, 2, training.device == "gpu")
        plan = plan_training(store, store.corpus(), cells, training, resources)
        return plan, plan.vocabulary.read_table()

    return plan
