"""Train a classifier. Takes the options of `sparknlp-embed classify train`.

spark-submit --master MASTER jobs/train_classifier.py --input PATH --output STORE
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("classify train")
