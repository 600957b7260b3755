#!/usr/bin/env bash
# The image's entry point. Spark on Kubernetes starts it with `driver` or `executor` as its first
# argument; anything else is a command to run.
set -euo pipefail
export SPARK_HOME=${SPARK_HOME:-$(find_spark_home.py)}

case ${1-} in
  driver)
    shift
    exec "$SPARK_HOME/bin/spark-submit" --deploy-mode client \
      --conf "spark.driver.bindAddress=$SPARK_DRIVER_BIND_ADDRESS" \
      --conf "spark.executorEnv.SPARK_DRIVER_POD_IP=$SPARK_DRIVER_BIND_ADDRESS" "$@"
    ;;
  executor)
    # Java's options come as the variables SPARK_JAVA_OPT_0, SPARK_JAVA_OPT_1 and so on.
    options=()
    for name in $(printf '%s\n' "${!SPARK_JAVA_OPT_@}" | sort --version-sort); do
      options+=("${!name}")
    done
    classes="$SPARK_HOME/jars/*"
    for more in "${SPARK_CONF_DIR-}" "${HADOOP_CONF_DIR-}" "${SPARK_CLASSPATH-}" "$PWD"; do
      classes+=${more:+:$more}
    done
    exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" "${options[@]}" "-Xms$SPARK_EXECUTOR_MEMORY" \
      "-Xmx$SPARK_EXECUTOR_MEMORY" -cp "$classes" \
      org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBackend \
      --driver-url "$SPARK_DRIVER_URL" --executor-id "$SPARK_EXECUTOR_ID" \
      --cores "$SPARK_EXECUTOR_CORES" --app-id "$SPARK_APPLICATION_ID" \
      --hostname "$SPARK_EXECUTOR_POD_IP" --resourceProfileId "$SPARK_RESOURCE_PROFILE_ID" \
      --podName "$SPARK_EXECUTOR_POD_NAME"
    ;;
  *) exec "$@" ;;
esac
