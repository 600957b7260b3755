#!/usr/bin/env bash
# Run a Spark standalone cluster on this machine, until it is interrupted.
# Usage: deploy/standalone_cluster.sh [--workers N] [--cores N] [--namespaces] FOLDER
#
# FOLDER gets the logs, and FOLDER/submit: spark-submit for this cluster. Each worker has a loopback
# address of its own; or with --namespaces, which needs root, a network namespace of its own, with
# the master and the driver in one more. Nothing listens on this machine's own networks.
# Spark is that of the spark-class on the path. SPARK_WORKER_OPTS reaches the workers.
set -euo pipefail

workers=2 cores=1 namespaces=
while (($# > 1)); do
  case $1 in
    --workers) workers=$2 && shift ;;
    --cores) cores=$2 && shift ;;
    --namespaces) namespaces=spark-$$ ;;
    *) break ;;
  esac
  shift
done
if (($# != 1)) || [[ $1 == -* ]]; then
  sed -n '3s/^# //p' "$0" >&2
  exit 2
fi
if ! command -v spark-class >/dev/null; then
  echo "error: spark-class is not on the path. Activate the environment that has PySpark." >&2
  exit 2
fi
mkdir -p "$1"
folder=$(cd "$1" && pwd)
rm -f "$folder/submit" "$folder"/node-*.log
network=$([ "$namespaces" ] && echo 10.213.0 || echo 127.0.$(($$ % 250 + 1)))
master=spark://$network.1:7077
processes=() made=()

stop() {
  kill "${processes[@]}" 2>/dev/null || true # each worker ends its executors
  wait
  for name in "${made[@]}"; do ip netns delete "$name"; done
  rm -f "$folder/submit"
}
trap stop EXIT
trap 'exit 0' INT TERM HUP

# Node 1 holds the bridge, and the others are wired to it.
make_namespace() {
  local name=$namespaces-$1 hub=$namespaces-1
  ip netns add "$name"
  made+=("$name")
  if (($1 == 1)); then
    ip -n "$hub" link add cluster type bridge
  else
    ip -n "$hub" link add "node$1" type veth peer name cluster netns "$name"
    ip -n "$hub" link set "node$1" master cluster up
  fi
  ip -n "$name" address add "$network.$1/24" dev cluster
  ip -n "$name" link set cluster up
  ip -n "$name" link set lo up
}

# The words that run a command on node $1.
on_node() {
  echo "${namespaces:+ip netns exec $namespaces-$1} env SPARK_LOCAL_IP=$network.$1" \
    "SPARK_LOCAL_HOSTNAME=$network.$1"
}

start() {
  local node=$1 class=$2 prefix
  shift 2
  [ -z "$namespaces" ] || make_namespace "$node"
  read -ra prefix <<<"$(on_node "$node")"
  "${prefix[@]}" spark-class "org.apache.spark.deploy.$class" --host "$network.$node" "$@" \
    >"$folder/node-$node.log" 2>&1 &
  processes+=($!)
}

await() {
  until grep -qs "$2" "$folder/node-$1.log"; do
    if ! kill -0 "${processes[$1 - 1]}" 2>/dev/null; then
      echo "error: node $1 did not start; see $folder/node-$1.log" >&2
      exit 1
    fi
    sleep 0.2
  done
}

export SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false ${SPARK_MASTER_OPTS:-}"
start 1 master.Master --port 7077
await 1 "New state: ALIVE"
for ((node = 2; node < 2 + workers; node++)); do
  start "$node" worker.Worker --cores "$cores" --work-dir "$folder/node-$node" "$master"
done
for ((node = 2; node < 2 + workers; node++)); do await "$node" "Successfully registered"; done

cat >"$folder/submit" <<END
#!/bin/sh
exec $(on_node 1) spark-submit --master $master --conf spark.driver.host=$network.1 "\$@"
END
chmod +x "$folder/submit"
echo "Ready: $master has $workers worker(s). Submit with $folder/submit"
wait
