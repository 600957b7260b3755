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
# Airflow 3.0 and 3.1 need Python 3.13 or older.
for release in '==3.0.*' '==3.1.*' ''; do
  uv run --quiet --no-project --isolated --python "${AIRFLOW_PYTHON:-3.12}" \
    --with "apache-airflow$release" python -c '
import airflow, runpy
dag = runpy.run_path("airflow_nightly.py")["sparknlp_embed_nightly"]()
print("Airflow", airflow.__version__, "found the tasks", dag.task_ids)'
done
