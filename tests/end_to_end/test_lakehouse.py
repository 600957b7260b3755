"""Real Delta and Iceberg tables: appends, a bad partition, compaction and deletes."""

import json
import re

import pytest

from tests.end_to_end.sparks import spark_submit
from tests.processes import ROOT, run
from tests.servers.hadoop import JARS

pytestmark = pytest.mark.cluster

# Iceberg has no jar for the newest Spark yet, so both run on Spark 3.5.
FORMATS = {
    "delta": (
        ["io.delta:delta-spark_2.12:3.3.3", "io.delta:delta-storage:3.3.3"],
        "io.delta.sql.DeltaSparkSessionExtension",
        {"catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog"},
        "optimize logs",
    ),
    "iceberg": (
        ["org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.12.0"],
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        {
            "catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
            "catalog.lake.type": "hadoop",
            "catalog.lake.warehouse": "lake",
            "catalog.lake.default-namespace": "db",
            "defaultCatalog": "lake",
        },
        "call lake.system.rewrite_data_files(table => 'db.logs', "
        "options => map('rewrite-all', 'true'))",
    ),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_a_night_tokenizes_only_the_partitions_that_changed(tmp_path, kind):
    coordinates, extension, catalog, compaction = FORMATS[kind]
    run(ROOT / "deploy" / "fetch_jars.sh", JARS / kind, *coordinates)
    settings = {f"spark.sql.{name}": value for name, value in catalog.items()} | {
        "spark.sql.extensions": extension,
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.session.timeZone": "UTC",
        "spark.databricks.delta.snapshotPartitions": 1,
        "spark.ui.enabled": "false",
        "spark.log.level": "ERROR",
    }
    options = [word for name in settings for word in ("--conf", f"{name}={settings[name]}")]
    options += ["--master", "local[2]", "--jars", ",".join(map(str, (JARS / kind).iterdir()))]
    script = ROOT / "tests" / "end_to_end" / "lakehouse.py"
    command = ["env", f"PYTHONPATH={ROOT}", *spark_submit("3.5"), *options, script]
    printed = run(*command, kind, "store", compaction, cwd=tmp_path).stdout
    nights = [[*json.loads(line).values()] for line in re.findall("NIGHT (.*)", printed)]
    # The partitions that are new in the corpus; those set aside; the version; the documents; and
    # the partitions that the night's summary counts as read.
    assert nights == [
        ["first", 50, 0, 1, 1000, 50],
        ["added", 1, 1, 2, 1100, 1],
        ["compacted", 0, 0, 2, 1100, 0],
        ["deleted", 1, 0, 3, 1099, 1],
    ]
