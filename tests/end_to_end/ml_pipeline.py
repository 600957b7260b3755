"""A user's pipeline, which knows its `Word2Vec` only by the module that it is imported from.

spark-submit ml_pipeline.py fit|load FOLDER MODULE...
"""

import json
import random
import sys
from importlib import import_module

from pyspark.ml import Pipeline
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.feature import Tokenizer
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder
from pyspark.sql import SparkSession


def rows(count):
    generator = random.Random(0)
    texts = (
        " ".join(f"t{n % 2}w{generator.randrange(20)}" for _ in range(30)) for n in range(count)
    )
    return [(number, text, float(number % 2)) for number, text in enumerate(texts)]


def fit(feature, frame, path):
    word2vec = feature.Word2Vec(minCount=2, inputCol="words", outputCol="features").setSeed(-7)
    stages = [
        Tokenizer(inputCol="text", outputCol="words"),
        word2vec,
        LogisticRegression(maxIter=3),
    ]
    grid = ParamGridBuilder().addGrid(word2vec.vectorSize, [8]).addGrid(word2vec.maxIter, [10])
    validator = CrossValidator(
        estimator=Pipeline(stages=stages),
        estimatorParamMaps=grid.build(),
        evaluator=MulticlassClassificationEvaluator(),
        numFolds=2,
    )
    model = validator.fit(frame)
    model.save(path)
    return model


def facts(model, frame):
    words = model.bestModel.stages[1]
    table, synonyms = words.getVectors(), words.findSynonyms("t0w1", 3)
    vector = table.where("word = 't1w1'").first().vector
    output = model.transform(frame)
    return {
        "schemas": [
            each.schema.jsonValue() for each in (output.select(output.columns[:5]), table, synonyms)
        ],
        "columns": output.columns,
        "words": sorted(row.word for row in table.collect()),
        "topics": [row.word[:2] for row in synonyms.collect()],
        "nearest": words.findSynonyms(vector, 1).first().word,
        "is_same": words.findSynonymsArray("t0w1", 3) == list(map(tuple, synonyms.collect())),
        "params": [words.getVectorSize(), words.getMaxIter(), words.getMinCount(), words.getSeed()],
        "right": output.where("prediction = label").count(),
        "is_good": bool(model.avgMetrics[0] > 0.9),
        "vector": output.where("id = 0").first().features.toArray().tolist(),
    }


if __name__ == "__main__":
    step, folder, *modules = sys.argv[1:]
    features = [import_module(module) for module in modules]
    spark = SparkSession.builder.getOrCreate()
    frame = spark.createDataFrame(rows(600), "id long, text string, label double").cache()
    for feature in features:
        path = f"{folder}/{feature.__name__}"
        model = fit(feature, frame, path) if step == "fit" else CrossValidatorModel.load(path)
        assert type(model.bestModel.stages[1]) is feature.Word2VecModel
        print("FACTS", json.dumps(facts(model, frame)))
    spark.stop()
