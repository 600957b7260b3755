"""A model's files as one archive in memory, which needs no store.

Spark carries it to the executors, and saves it as rows of a table. So it goes wherever Spark can,
also under Spark Connect, and with Spark's credentials.
"""

import io
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from pyspark.sql import SparkSession

from sparknlp_embed.errors import DamagedError
from sparknlp_embed.ml.columns import is_connect
from sparknlp_embed.store.location import Location

_ROW_BYTES = 1 << 24
_SCHEMA = "part int, parts int, content binary"
_MODELS_A_PROCESS = 4


@dataclass(frozen=True)
class Shipped[Model]:
    """What a task's function holds of a model: the way to fetch it."""

    name: str
    read: Callable[[Location], Model] = field(compare=False)
    broadcast: Any = field(compare=False)  # None under Spark Connect, which has it as a file

    @property
    def model(self) -> Model:
        return _loaded(self)


@dataclass
class Packed[Model]:
    content: bytes
    read: Callable[[Location], Model]  # from a folder of the files
    _shipped: tuple[Any, Shipped[Model]] | None = None  # with the application that has it

    @classmethod
    def of(
        cls, files: Iterable[tuple[str, bytes]], read: Callable[[Location], Model]
    ) -> Packed[Model]:
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name, data in files:
                archive.writestr(name, data)
        return cls(content.getvalue(), read)

    @classmethod
    def load(
        cls, spark: SparkSession, path: str, read: Callable[[Location], Model]
    ) -> Packed[Model]:
        rows = sorted(spark.read.schema(_SCHEMA).parquet(path).toLocalIterator())
        if not rows or [row.part for row in rows] != list(range(rows[0].parts)):
            raise DamagedError(f"{path} lacks some of the model's files. Copy all of it again.")
        return cls(b"".join(row.content for row in rows), read)

    def save(self, spark: SparkSession, path: str) -> None:
        starts = range(0, len(self.content), _ROW_BYTES)
        rows: Any = [
            (part, len(starts), self.content[start : start + _ROW_BYTES])
            for part, start in enumerate(starts)
        ]
        if not is_connect(spark):  # a task for each row, since Spark limits a task's size
            rows = spark.sparkContext.parallelize(rows, len(rows))
        spark.createDataFrame(rows, _SCHEMA).write.parquet(path)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the archive alone, since an application cannot be copied."""
        return Packed, (self.content, self.read)

    def file(self, name: str) -> bytes:
        with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            return archive.read(name)

    @cached_property
    def model(self) -> Model:
        return _unpacked(io.BytesIO(self.content), self.read)

    def shipped(self, spark: SparkSession) -> Shipped[Model]:
        """It is sent to each application once."""
        application = spark if is_connect(spark) else spark.sparkContext
        if self._shipped is None or self._shipped[0] is not application:
            name, broadcast = f"sparknlp-embed-{uuid4().hex}.model", None
            if is_connect(spark):
                with TemporaryDirectory() as folder:
                    (file := Path(folder, name)).write_bytes(self.content)
                    spark.addArtifacts(str(file), file=True)
            else:
                broadcast = spark.sparkContext.broadcast(self.content)
            self._shipped = application, Shipped(name, self.read, broadcast)
        return self._shipped[1]


@lru_cache(_MODELS_A_PROCESS)
def _loaded[Model](shipped: Shipped[Model]) -> Model:
    if shipped.broadcast is not None:
        return _unpacked(io.BytesIO(shipped.broadcast.value), shipped.read)
    from pyspark import SparkFiles

    return _unpacked(SparkFiles.get(shipped.name), shipped.read)


def _unpacked[Model](archive: io.BytesIO | str, read: Callable[[Location], Model]) -> Model:
    """Files that the model has mapped into memory outlive their folder."""
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        zipfile.ZipFile(archive) as files,
    ):
        files.extractall(folder)
        return read(Location(folder))
