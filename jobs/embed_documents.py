"""Write a vector for each document. Takes the options of `sparknlp-embed embed`.

spark-submit --master MASTER jobs/embed_documents.py SOURCE --input PATH --output FOLDER
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("embed")
