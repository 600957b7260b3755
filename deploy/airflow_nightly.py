"""An Airflow 3 DAG. Only status 1 is retried: bad input and a held-back version would stay so."""

import subprocess
from datetime import timedelta

from airflow.sdk import dag, task

try:
    from airflow.sdk.exceptions import AirflowFailException
except ImportError:  # before Airflow 3.2
    from airflow.exceptions import AirflowFailException

COMMAND = [
    "/opt/sparknlp-embed/deploy/yarn_nightly.sh",
    "hdfs:///apps/sparknlp-embed/environment.tar.gz",
    "s3://BUCKET/text",
    "s3://BUCKET/store",
]


@dag(schedule="0 2 * * *", catchup=False, max_active_runs=1)
def sparknlp_embed_nightly() -> None:
    @task(retries=2, retry_delay=timedelta(minutes=10))
    def nightly() -> None:
        done = subprocess.run(COMMAND, check=False)
        if done.returncode in (2, 3):
            raise AirflowFailException(f"exit status {done.returncode}; the log has the cause")
        done.check_returncode()

    nightly()


sparknlp_embed_nightly()
