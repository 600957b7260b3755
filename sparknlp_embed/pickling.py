"""Letting Spark 3.5 and 4.0 run on Python 3.14, where their copy of cloudpickle fails."""

import sys


def replace_old_cloudpickle() -> None:
    """If such a PySpark is loaded in this process, as a driver or as a task, give it ours."""
    pyspark, serializers = sys.modules.get("pyspark"), sys.modules.get("pyspark.serializers")
    if serializers and getattr(pyspark, "__version__", "").startswith(("3.", "4.0.")):
        import cloudpickle

        vars(serializers)["cloudpickle"] = cloudpickle
