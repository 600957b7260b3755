"""Build sparknlp-embed-serving: the same source, with only the dependencies that queries need.

python deploy/build_serving_wheel.py FOLDER

It needs hatchling. The wheel holds no Spark, TensorFlow or Numba, and installs with no compiler.
"""

import argparse
import json
import shutil
import tempfile
import tomllib
from collections.abc import Iterable
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
REQUIRED = ["icu4py", "mmh3", "numpy", "psutil", "pyarrow", "pydantic", "PyStemmer", "regex"]
REQUIRED += ["scipy", "stopwordsiso"]
# sparknlp_embed/installation.py names these extras in its messages.
EXTRAS = {"clouds": ["botocore", "obstore"], "hdfs": ["hdfs-native"], "lemmas": ["simplemma"]}


def project_file() -> str:
    """A pyproject.toml, with the versions that the whole product asks for."""
    whole = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = {Requirement(line).name: line for line in whole["dependencies"]}

    def listed(names: Iterable[str]) -> str:
        return json.dumps([requirements[name] for name in names])

    extras = "\n".join(f"{extra} = {listed(names)}" for extra, names in EXTRAS.items())
    return f"""
[project]
name = "sparknlp-embed-serving"
version = "{whole["version"]}"
description = "Look up vectors and predict with the models of sparknlp-embed, without Spark"
requires-python = "{whole["requires-python"]}"
dependencies = {listed(REQUIRED)}
scripts.sparknlp-embed = "sparknlp_embed.installation:refuse_command"

[project.optional-dependencies]
{extras}

[tool.hatch.build.targets.wheel]
packages = ["sparknlp_embed"]
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.absolute()
    with tempfile.TemporaryDirectory() as name:
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / "sparknlp_embed", Path(name, "sparknlp_embed"), ignore=caches)
        Path(name, "pyproject.toml").write_text(project_file())
        print(*WheelBuilder(name).build(directory=str(folder), versions=["standard"]))


if __name__ == "__main__":
    main()
