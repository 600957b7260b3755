#!/usr/bin/env bash
# Run HDFS and YARN on this machine's loopback, from Apache's own jars, until it is interrupted.
# Usage: deploy/hadoop_cluster.sh [--hdfs-only] [--kerberos] [--environment ARCHIVE] FOLDER
#
# It starts a NameNode, two DataNodes, a ResourceManager and two NodeManagers. FOLDER gets their logs, and:
#   submit     spark-submit in cluster mode. Jobs run in ARCHIVE, or else in the python3 on the path
#   hdfs       Hadoop's `hdfs dfs`, as in: FOLDER/hdfs -put corpus /
#   variables  for a shell to source, so that other programs find the cluster
# With --kerberos it also starts a KDC, and those three files sign in as the user `client`.
# The jars are kept in HADOOP_JARS, or else in FOLDER. Spark is that of the spark-submit on the path.
set -euo pipefail

yarn=yes archive= kerberos=
while (($# > 1)); do
  case $1 in
    --hdfs-only) yarn= ;;
    --kerberos) kerberos=yes ;;
    --environment) archive=$(realpath "$2") && shift ;;
    *) break ;;
  esac
  shift
done
if (($# != 1)) || [[ $1 == -* ]]; then
  sed -n '3s/^# //p' "$0" >&2
  exit 2
fi
if ! command -v spark-submit >/dev/null; then
  echo "error: spark-submit is not on the path. Activate the environment that has PySpark." >&2
  exit 2
fi
mkdir -p "$1"
folder=$(cd "$1" && pwd)
rm -f "$folder"/{submit,hdfs,variables} "$folder"/*.log
mkdir -p "$folder/conf"
jars=${HADOOP_JARS:-$folder/jars}
"$(dirname "$0")/fetch_jars.sh" "$jars" org.apache.hadoop:hadoop-client-{api,runtime,minicluster}:3.5.0 \
  org.slf4j:slf4j-{api,reload4j}:1.7.36 ch.qos.reload4j:reload4j:1.2.26 \
  commons-logging:commons-logging:1.3.0 org.bouncycastle:bc{prov,pkix,util}-jdk18on:1.82

network=127.1.$(($$ % 250 + 1))
master=$network.1
java=$(realpath "$(command -v "${JAVA_HOME:+$JAVA_HOME/bin/}java")")
spark_home=${SPARK_HOME:-$(find_spark_home.py)}
declare -A processes

stop() {
  kill "${processes[@]}" 2>/dev/null || true # each NodeManager ends its containers
  wait
  rm -f "$folder"/{submit,hdfs,variables}
}
trap stop EXIT
trap 'exit 0' INT TERM HUP

# Write the settings file $1 from NAME=VALUE arguments. Servers fill in ${node} and ${address}.
configure() {
  local file=$1 setting
  shift
  {
    echo '<configuration>'
    for setting in "$@"; do
      echo "<property><name>${setting%%=*}</name><value>${setting#*=}</value></property>"
    done
    echo '</configuration>'
  } >"$folder/conf/$file.xml"
}

cat >"$folder/conf/log4j.properties" <<'END'
log4j.rootLogger=${level}, console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{1}: %m%n
END
mkdir -p "$folder/logging" && mv "$folder/conf/log4j.properties" "$folder/logging"

hadoop=("$java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx512m -Djava.net.preferIPv4Stack=true
  --add-opens=java.base/java.lang=ALL-UNNAMED -cp "$folder/conf:$folder/logging:$jars/*")

# Start the server $1 at the address $2, from the class $3.
start() {
  # Containers get neither SPARK_HOME nor this shell's Python, as on a real cluster.
  env -u SPARK_HOME -u PYTHONPATH JAVA_HOME="${java%/bin/java}" "${hadoop[@]}" -Dlevel=INFO \
    -Dnode="$1" -Daddress="$2" "org.apache.hadoop.$3" >"$folder/$1.log" 2>&1 &
  processes[$1]=$!
  echo $! >"$folder/$1.pid"
}

await() {
  until grep -qs "$2" "$folder/$1.log"; do
    if ! kill -0 "${processes[$1]}" 2>/dev/null; then
      echo "error: $1 did not start; see $folder/$1.log" >&2
      exit 1
    fi
    sleep 0.2
  done
}

secure_core=() secure_hdfs=() secure_yarn=() variables=()
[ -z "$kerberos" ] || . "$(dirname "$0")/hadoop_kerberos.sh"
configure core-site "fs.defaultFS=hdfs://$master:8020" "hadoop.tmp.dir=$folder/\${node}" "${secure_core[@]}"
configure hdfs-site dfs.replication=2 "dfs.namenode.http-address=$master:9870" \
  dfs.namenode.datanode.registration.ip-hostname-check=false dfs.namenode.safemode.extension=0 \
  dfs.datanode.{,http.,ipc.}address=127.0.0.1:0 dfs.datanode.hostname=localhost "${secure_hdfs[@]}"
configure yarn-site "yarn.resourcemanager.hostname=$master" "yarn.nodemanager.hostname=\${address}" \
  yarn.resourcemanager.scheduler.class=org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler \
  yarn.scheduler.fair.{assignmultiple,user-as-default-queue}=false \
  yarn.nodemanager.resource.{memory-mb=65536,cpu-vcores=16} \
  yarn.scheduler.maximum-allocation-{mb=65536,vcores=16} yarn.nodemanager.{p,v}mem-check-enabled=false \
  yarn.nodemanager.disk-health-checker.{enable=false,max-disk-utilization-per-disk-percentage=100} \
  "yarn.nodemanager.log-dirs=$folder/\${node}/logs" \
  "yarn.nodemanager.admin-env=SPARK_LOCAL_IP=\${address},SPARK_LOCAL_HOSTNAME=\${address}" \
  yarn.nm.liveness-monitor.expiry-interval-ms=20000 "${secure_yarn[@]}"

[ -d "$folder/namenode" ] || "${hadoop[@]}" -Dlevel=WARN -Dnode=namenode \
  org.apache.hadoop.hdfs.server.namenode.NameNode -format >"$folder/format.log" 2>&1
start namenode "$master" hdfs.server.namenode.NameNode
[ -z "$yarn" ] || start resourcemanager "$master" yarn.server.resourcemanager.ResourceManager
for node in 1 2; do
  start "datanode-$node" 127.0.0.1 hdfs.server.datanode.DataNode
  [ -z "$yarn" ] || start "nodemanager-$node" "$network.$((node + 1))" yarn.server.nodemanager.NodeManager
done
[ -z "$yarn" ] || await resourcemanager "Transitioned to active state"
for node in 1 2; do
  await "datanode-$node" "Successfully sent block report"
  [ -z "$yarn" ] || await "nodemanager-$node" "Registered with ResourceManager"
done

printf '#!/usr/bin/env bash\n. %q\nexec %s-Dlevel=ERROR org.apache.hadoop.fs.FsShell "$@"\n' \
  "$folder/variables" "$(printf '%q ' "${hadoop[@]}")" >"$folder/hdfs"
cat >"$folder/conf/spark-defaults.conf" <<END
spark.ui.enabled false
spark.yarn.jars local:$spark_home/jars/*
END
printf 'export %s=%q\n' HADOOP_CONF_DIR "$folder/conf" SPARK_CONF_DIR "$folder/conf" \
  SPARK_LOCAL_IP "$master" "${variables[@]}" >"$folder/variables"
python=(--conf "spark.pyspark.python=$(command -v python3)")
if [ "$archive" ]; then
  bash "$folder/hdfs" -Ddfs.replication=1 -put -f "$archive" /
  python=(--archives "hdfs:///${archive##*/}#environment" --conf spark.pyspark.python=./environment/bin/python)
fi
cat >"$folder/submit" <<END
#!/usr/bin/env bash
. $(printf %q "$folder/variables")
exec $(printf '%q ' "$(command -v spark-submit)" --master yarn --deploy-mode cluster \
  --conf spark.yarn.maxAppAttempts=1 "${python[@]}") "\$@"
END
chmod +x "$folder"/{submit,hdfs}
echo "Ready: hdfs://$master:8020${yarn:+, and YARN with 2 nodes. Submit with $folder/submit}"
wait
