#!/usr/bin/env bash
# Run a night with Spark on Kubernetes, in the image of deploy/Dockerfile, and exit with its status.
# Usage: deploy/kubernetes_submit.sh k8s://https://HOST:PORT IMAGE INPUT STORE [OPTION...]
# The service account `spark` must be allowed to make pods, and to use the input and the store.
set -euo pipefail
master=$1 image=$2 input=$3 store=$4
shift 4
started=$(date --utc --iso-8601=seconds --date '1 minute ago') # the clocks may differ a little

spark-submit --master "$master" --deploy-mode cluster --name sparknlp-embed \
  --conf "spark.kubernetes.container.image=$image" \
  --conf spark.kubernetes.authenticate.driver.serviceAccountName=spark \
  --conf spark.executor.instances=4 --conf spark.executor.cores=4 --conf spark.task.cpus=4 \
  --conf spark.executor.memoryOverhead=8g --conf spark.driver.memoryOverhead=4g \
  local:///opt/jobs/nightly_retrain.py --input "$input" --output "$store" \
  --set training.workers=4 "$@" ||
  echo "spark-submit failed; see the store's summary, or else the driver's log." >&2

exec sparknlp-embed status "$store" --since "$started"
