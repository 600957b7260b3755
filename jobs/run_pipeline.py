"""Run every stage. Takes the options of `sparknlp-embed run`.

spark-submit --master MASTER jobs/run_pipeline.py --input PATH --output STORE
"""

from sparknlp_embed.cli.app import job

if __name__ == "__main__":
    job("run")
