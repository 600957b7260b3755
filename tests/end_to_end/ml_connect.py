"""Loading, saving and applying stages through a Spark Connect server on loopback.

python ml_connect.py FOLDER PORT
"""

import json
import sys

from pyspark.sql import SparkSession

from sparknlp_embed.errors import InputError
from sparknlp_embed.ml import TextClassifierModel, Word2Vec, Word2VecModel

if __name__ == "__main__":
    folder, port = sys.argv[1:]
    spark = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").getOrCreate()
    frame = spark.createDataFrame([("class0word1 common2",), ("class1word3",)], "text string")
    for _ in range(2):
        Word2VecModel.load(f"{folder}/store").write().overwrite().save(f"{folder}/saved")
    words = Word2VecModel.load(f"{folder}/saved").setInputCol("text").setOutputCol("vector")
    rows = TextClassifierModel.load(f"{folder}/store").transform(words.transform(frame)).collect()
    try:
        Word2Vec(inputCol="text").fit(frame)
    except InputError as error:
        refusal = str(error)
    vectors, labels = [row.vector.toArray().tolist() for row in rows], [r.prediction for r in rows]
    print("FACTS", json.dumps([vectors, labels, words.getVectors().count(), refusal]))
    spark.stop()
