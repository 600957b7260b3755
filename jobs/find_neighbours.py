"""Write each token's neighbours. Takes the options of `sparknlp-embed neighbours`.

spark-submit --master MASTER jobs/find_neighbours.py SOURCE --output FOLDER --top N
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("neighbours")
