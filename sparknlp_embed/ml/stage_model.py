"""What the fitted stages share: a packed model, and saving and loading it."""

from abc import abstractmethod
from typing import Any, Self

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.ml import Model
from pyspark.ml.util import (
    DefaultParamsReader,
    DefaultParamsWriter,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)
from pyspark.sql import SparkSession

from sparknlp_embed.errors import InputError
from sparknlp_embed.ml.columns import is_connect
from sparknlp_embed.ml.packed import Packed
from sparknlp_embed.ml.params import Accessors
from sparknlp_embed.store.location import Location


class StageModel[Inner](Model, Accessors, MLReadable[Any], MLWritable):
    """It is made by an estimator's `fit`, or by `load`."""

    def __init__(self, packed: Packed[Inner]):
        super().__init__()
        self._packed = packed

    @staticmethod
    @abstractmethod
    def _read_files(folder: Location) -> Inner:
        """The inner model, from its unpacked files."""

    @classmethod
    @abstractmethod
    def _from_source(cls, source: str) -> Self:
        """From a store, as the classes that need no Spark load it."""

    @classmethod
    def read(cls) -> MLReader[Self]:
        return _Reader(cls)

    def write(self) -> MLWriter:
        return _Writer(self)


class _Writer(MLWriter):
    def __init__(self, model: StageModel[Any]):
        super().__init__()
        self._model = model

    def save(self, path: str) -> None:
        if self.shouldOverwrite and is_connect(self.sparkSession):
            # The client cannot reach the files, but writing an empty table clears the folder.
            self.sparkSession.range(0).write.mode("overwrite").parquet(str(path))
            self.saveImpl(str(path))
        else:
            super().save(str(path))

    def saveImpl(self, path: str) -> None:
        spark = self.sparkSession
        self._model._packed.save(spark, f"{path}/data")
        DefaultParamsWriter.saveMetadata(self._model, path, _for_metadata(spark))


class _Reader(MLReader[Any]):
    def __init__(self, kind: type[StageModel[Any]]):
        super().__init__()
        self._kind = kind

    def load(self, path: str) -> Any:
        """A saved stage; or failing that, a store."""
        spark, kind, path = self.sparkSession, self._kind, str(path)
        try:
            metadata = DefaultParamsReader.loadMetadata(path, _for_metadata(spark))
        except (PySparkException, Py4JError) as error:
            try:
                return kind._from_source(path)
            except InputError as other:
                raise InputError(
                    f"{other}\nNor can Spark load a saved model from there: "
                    f"{str(getattr(error, 'java_exception', error)).splitlines()[0]}"
                ) from None
        if metadata["class"] == f"{kind.__module__}.{kind.__name__}":
            model = kind(Packed.load(spark, f"{path}/data", kind._read_files))
        elif metadata["class"] == f"org.apache.spark.ml.feature.{kind.__name__}":
            model = kind._from_source(path)
        else:
            raise InputError(f"{path} holds a {metadata['class']}, not a {kind.__name__}.")
        model._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(model, metadata)
        return model


def _for_metadata(spark: SparkSession) -> Any:
    """Spark 3.5 takes a context here, and Spark Connect has none."""
    return spark.sparkContext if spark.version.startswith("3.") else spark
