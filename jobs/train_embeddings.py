"""Train and publish word vectors. Takes the options of `sparknlp-embed train`.

spark-submit --master MASTER jobs/train_embeddings.py --input PATH --output STORE
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("train")
