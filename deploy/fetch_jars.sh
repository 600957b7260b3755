#!/usr/bin/env bash
# Fetch jars from Maven's central repository, with the copy of Ivy that PySpark ships.
# Usage: deploy/fetch_jars.sh FOLDER GROUP:ARTIFACT:VERSION...     Those in FOLDER are not fetched again.
set -euo pipefail
folder=$1
shift
mkdir -p "$folder"
ivy=$(echo "${SPARK_HOME:-$(find_spark_home.py)}"/jars/ivy-*.jar)
cache=$(mktemp -d)
trap 'rm -r "$cache"' EXIT
for coordinates in "$@"; do
  IFS=: read -r group artifact version <<<"$coordinates"
  jar=$artifact-$version.jar
  [ ! -f "$folder/$jar" ] || continue
  java -Divy.default.ivy.user.dir="$cache" -jar "$ivy" -error -notransitive -confs master \
    -dependency "$group" "$artifact" "$version" -retrieve "$cache/[artifact]-[revision].[ext]" >"$cache/log" ||
    { cat "$cache/log" >&2 && exit 1; }
  mv "$cache/$jar" "$folder/$jar.$$" && mv "$folder/$jar.$$" "$folder/$jar"
done
