import pytest

from sparknlp_embed import Settings, prepare
from sparknlp_embed.config.settings import TrainingSettings
from sparknlp_embed.stages.train import plan_training
from sparknlp_embed.store.layout import Store
from tests.corpora import write_lines


@pytest.fixture
def planned(spark, tmp_path):
    """Prepare lines of text, and give the plan and the vocabulary for training on them."""

    def plan(lines, min_count=1, **training):
        corpus = tmp_path / "corpus.txt"
        if not corpus.exists():
            write_lines(corpus, lines)
        settings = Settings(vocabulary={"min_count": min_count})
        prepare(tmp_path / "store", corpus, settings, spark=spark)
        store, _ = Store.open(tmp_path / "store")
        plan = plan_training(store, store.corpus(), TrainingSettings(**training))
        return plan, plan.vocabulary.read_table()

    return plan
