"""Other releases of Spark. As on a cluster, each brings its own PySpark and its own Java."""

import os
import sys

from tests.servers.fixtures import installed

# `make test-cluster SPARKS="3.5 4.0"` tries more.
OTHER_SPARKS = os.environ.get("SPARKS", "3.5").split()


def spark_submit(release):
    """The words that start `spark-submit`: of a release such as "3.5", or of the installed one."""
    if release == "newest":
        return ["spark-submit"]
    home = installed(f"spark-{release}/pyspark")
    variables = [f"SPARK_HOME={home}", f"JAVA_HOME={installed('java-17')}"]
    return ["env", *variables, f"PYSPARK_PYTHON={sys.executable}", home / "bin" / "spark-submit"]
