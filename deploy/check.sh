#!/usr/bin/env bash
# Check the schedules with their own tools, which uv fetches. ShellCheck must be installed.
set -euo pipefail
cd "$(dirname "$0")"

shellcheck ./*.sh ../.ci/run
sed -n 's/^0 2 \* \* \* //p' crontab | shellcheck --shell sh -
uv tool run --quiet kubernetes-validate --strict kubernetes_nightly.yaml

AIRFLOW_HOME=$(mktemp -d)
export AIRFLOW_HOME
trap 'rm -r "$AIRFLOW_HOME"' EXIT
uv run --quiet --no-project --isolated --with apache-airflow python -c '
from airflow.dag_processing.dagbag import DagBag
bag = DagBag("airflow_nightly.py")
assert not bag.import_errors, bag.import_errors
print("Airflow found the tasks", bag.dags["sparknlp_embed_nightly"].task_ids)'
