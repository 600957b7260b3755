"""Build documents and a vocabulary. Takes the options of `sparknlp-embed prepare`.

spark-submit --master MASTER jobs/prepare_corpus.py --input PATH --output STORE
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("prepare")
