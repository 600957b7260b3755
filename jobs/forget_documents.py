"""Erase documents from a store. Takes the options of `sparknlp-embed forget`.

spark-submit --master MASTER jobs/forget_documents.py STORE --ids FILE
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("forget")
