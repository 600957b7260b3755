"""Take in a night's text and publish. Takes the options of `sparknlp-embed nightly`.

spark-submit --master MASTER jobs/nightly_retrain.py --input PATH --output STORE
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("nightly")
