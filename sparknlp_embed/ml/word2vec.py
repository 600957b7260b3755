"""`Word2Vec` and its model, which take the place of MLlib's."""

import json
from tempfile import TemporaryDirectory
from typing import Any, Self

import pyarrow as pa
from pyspark.ml import Estimator
from pyspark.ml.feature import _Word2VecParams
from pyspark.ml.functions import array_to_vector
from pyspark.ml.linalg import Vector
from pyspark.ml.param import TypeConverters
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame, SparkSession, functions
from pyspark.sql.types import ArrayType, FloatType, StringType

from sparknlp_embed.api.pipeline import train
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.ml.columns import check_are_new, from_texts, mapped, text_column
from sparknlp_embed.ml.fitting import store_for
from sparknlp_embed.ml.packed import Packed
from sparknlp_embed.ml.params import SettingParams, param, setting_names
from sparknlp_embed.ml.stage_model import StageModel
from sparknlp_embed.store.layout import TOKENIZER, Store, read_tokenizer
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import vector_column
from sparknlp_embed.training.defaults import default_learning_rate
from sparknlp_embed.vectors.loading import load_folder
from sparknlp_embed.vectors.vectors import Vectors

_MLLIB_STEP_SIZE = 0.025
_LOOKUP = "lookup.json"
_NUMBERS = ArrayType(FloatType())


class Word2Vec(
    Estimator["Word2VecModel"],
    _Word2VecParams,
    SettingParams,
    DefaultParamsReadable["Word2Vec"],
    DefaultParamsWritable,
):
    """Trains word vectors on a column of text, or of arrays of tokens, as `train` does."""

    SETTINGS = {  # noqa: RUF012
        "vectorSize": "training.dimensions",
        "windowSize": "training.window",
        "maxIter": "training.epochs",
        **setting_names(
            "training", "text", "vocabulary", without=("dimensions", "window", "epochs")
        ),
    }

    sessions = param(
        "sessions",
        "Whether arrays are sessions of items, with the defaults for those, rather than words.",
        TypeConverters.toBoolean,
    )

    def __init__(self, **params: Any):
        super().__init__()
        self._setDefault(sessions=False, seed=0, maxIter=None)
        self.setParams(**params)

    def _fit(self, dataset: DataFrame) -> Word2VecModel:
        column, is_list = text_column(dataset, self._value("inputCol"))
        check_are_new(dataset, self.getOutputCol())
        rows, settings = dataset.select(column.alias("text")), self._training_settings(is_list)
        if not self.isSet("store"):  # lasting ids would take a shuffle, and nobody will see them
            rows = rows.withColumn("id", functions.monotonically_increasing_id())
            settings = settings.over({"input": {"id_column": "id"}})
        with store_for(dataset, self._value("store"), self._value("stagingDir")) as store:
            train(store, {"word2vec": rows}, settings, spark=dataset.sparkSession)
            model = self._copyValues(Word2VecModel._from_source(store))
        return model._resetUid(self.uid)

    def _training_settings(self, is_list: bool) -> Settings:
        defaults: dict[str, Any] = {}
        fixed: dict[str, Any] = {"input.text_column": "text"}
        store = self._value("store")
        saved = Store(Location.parse(store)).saved().settings if store else {}
        if is_list:  # it may well hold ids, whose spelling means nothing and whose repeats count
            unsaved = {"subwords", "bound_repeats"} - {*saved.get("training", ())}
            defaults = {f"training.{key}": False for key in unsaved}
            fixed["input.lists"] = "tokens" if self._value("sessions") else "words"
        if self.isSet("seed"):  # MLlib's may be negative
            fixed["training.seed"] = self.getSeed() % 2**63
        training = self._settings(defaults, fixed).over(saved).training
        usual = default_learning_rate(training.method, training.dimensions)
        if usual and self.getStepSize() != _MLLIB_STEP_SIZE:
            defaults["training.learning_rate"] = usual * self.getStepSize() / _MLLIB_STEP_SIZE
        return self._settings(defaults, fixed)


def _read_vectors(folder: Location) -> Vectors:
    loaded = load_folder(folder, read_tokenizer(folder))
    return Vectors(*loaded._replace(**json.loads((folder / _LOOKUP).read_bytes())))


class Word2VecModel(StageModel[Vectors], _Word2VecParams):
    """Adds each row's mean word vector. `load` also takes a store, a file or MLlib's model."""

    _read_files = staticmethod(_read_vectors)

    @classmethod
    def _from_source(cls, source: str) -> Self:
        vectors = Vectors.load(source)
        with TemporaryDirectory() as name:
            vectors.write_lookup(folder := Location(name))
            (folder / TOKENIZER).write_text(vectors.tokenizer.to_json())
            (folder / _LOOKUP).write_text(json.dumps({"as_written": vectors.as_written}))
            files = ((path, (folder / path).read_bytes()) for path in folder.walk())
            model = cls(Packed.of(files, _read_vectors))
        return model._set(vectorSize=vectors.matrix.shape[1])

    @property
    def vectors(self) -> Vectors:
        """For queries on the driver."""
        return self._packed.model

    def getVectors(self) -> DataFrame:
        """`word` and `vector`."""
        spark = SparkSession.active()
        shipped, rows = self._packed.shipped(spark), spark.range(len(self.vectors))

        def words(numbers: pa.Array) -> pa.Array:
            return pa.array([shipped.model.words[row] for row in numbers.tolist()])

        def vectors(numbers: pa.Array) -> pa.Array:
            return vector_column(shipped.model.matrix[numbers.to_numpy()]).combine_chunks()

        return rows.select(
            mapped(rows["id"], words, StringType()).alias("word"),
            array_to_vector(mapped(rows["id"], vectors, _NUMBERS)).alias("vector"),
        )

    def findSynonyms(self, word: str | Vector, num: int) -> DataFrame:
        """`word` and `similarity`, for the `num` other words nearest to a word or a vector."""
        schema = "word string, similarity double not null"
        return SparkSession.active().createDataFrame(self.findSynonymsArray(word, num), schema)

    def findSynonymsArray(self, word: str | Vector, num: int) -> list[tuple[str, float]]:
        if isinstance(word, str | int):
            return self.vectors.most_similar(word, num)
        return self.vectors.similar_to_vector(
            word.toArray() if isinstance(word, Vector) else word, num
        )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name, shipped = self.getOutputCol(), self._packed.shipped(dataset.sparkSession)
        check_are_new(dataset, name)

        def embed(texts: pa.Array) -> pa.Array:
            return vector_column(shipped.model.embed(texts)).combine_chunks()

        source = self.getInputCol() if self.isDefined("inputCol") else None
        vectors = array_to_vector(from_texts(dataset, source, embed, _NUMBERS))
        size = {"ml_attr": {"num_attrs": self.getVectorSize()}}
        return dataset.withColumn(name, vectors.alias(name, metadata=size))
