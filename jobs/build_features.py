"""Build TF-IDF and co-occurrence. Takes the options of `sparknlp-embed features`.

spark-submit --master MASTER jobs/build_features.py --input PATH --output STORE
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("features")
