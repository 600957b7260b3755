"""Label each row. Takes the options of `sparknlp-embed classify predict`.

spark-submit --master MASTER jobs/predict_labels.py STORE --input PATH --output FOLDER
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("classify predict")
