#!/usr/bin/env bash
# Run a night on YARN, and exit with its own status, which cluster mode would lose.
# Usage: deploy/yarn_nightly.sh ENVIRONMENT.tar.gz INPUT STORE [OPTION...]
# deploy/pack_environment.py makes the archive. EXECUTORS and CORES set the size; each is 4 by default.
set -euo pipefail
environment=$1 input=$2 store=$3
shift 3
executors=${EXECUTORS:-4} cores=${CORES:-4}
checkout=$(dirname "$0")/..
started=$(date --utc --iso-8601=seconds --date '1 minute ago') # the clocks may differ a little

spark-submit --master yarn --deploy-mode cluster \
  --num-executors "$executors" --executor-cores "$cores" --conf "spark.task.cpus=$cores" \
  --conf spark.executor.memoryOverhead=8g --conf spark.driver.memoryOverhead=4g \
  --conf spark.dynamicAllocation.enabled=false --conf spark.yarn.maxAppAttempts=1 \
  --archives "$environment#environment" --conf spark.pyspark.python=./environment/bin/python \
  --files "$checkout/conf/nightly.toml" \
  "$checkout/jobs/nightly_retrain.py" --config nightly.toml --input "$input" --output "$store" "$@" ||
  echo "spark-submit failed; see the store's summary, or else the driver's log." >&2

exec sparknlp-embed status "$store" --since "$started"
