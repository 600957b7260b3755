"""What a job has to do at its start and its end, because `spark-submit` runs it."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sparknlp_embed.runtime.process import die_with_parent
from sparknlp_embed.runtime.spark_start import is_on_yarn, is_submitted, release_java, start_context


@contextmanager
def submitted(verbose: bool) -> Iterator[None]:
    with ExitStack() as stack:
        if is_submitted():
            die_with_parent()  # Python would outlive a spark-submit that is killed
            stack.callback(release_java)
        # YARN fails a driver that has not started Spark within 100 s, or never does. Waiting for
        # the lease and listing may take longer, and a night without news needs no Spark.
        if is_on_yarn():
            logging.getLogger("sparknlp_embed").setLevel(logging.DEBUG if verbose else logging.INFO)
            stack.callback(start_context(1).stop)
        yield
