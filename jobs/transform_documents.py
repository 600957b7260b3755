"""Weigh new documents by stored terms. Takes the options of `sparknlp-embed transform`.

spark-submit --master MASTER jobs/transform_documents.py STORE --input PATH --output FOLDER
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("transform")
