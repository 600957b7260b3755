import signal
from unittest.mock import Mock

import pytest

from sparknlp_embed.runtime import spark


def test_a_context_that_is_interrupted_as_it_starts_is_stopped(monkeypatch):
    context = Mock()

    def start(workers, runs_mllib):
        signal.raise_signal(signal.SIGINT)
        return context

    monkeypatch.setattr(spark, "active_context", lambda: None)
    monkeypatch.setattr(spark, "start_context", start)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), spark.spark_cluster(None, 1, None) as cluster:
            assert cluster.application
    finally:
        signal.signal(signal.SIGINT, previous)
    context.stop.assert_called_once()
