"""A table of each token's neighbours, for any source of vectors."""

from typing import TYPE_CHECKING, Any

from sparknlp_embed.config.neighbours import MOST_NEIGHBOURS
from sparknlp_embed.corpus.neighbours.allowed import Allowed, stage_allowed
from sparknlp_embed.corpus.neighbours.ranking import Ranking
from sparknlp_embed.corpus.neighbours.table import write_neighbours
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.spark import spark_cluster
from sparknlp_embed.store.artifacts import require_whole
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.new_folder import NewFolder
from sparknlp_embed.store.version_records import Blend, VersionManifest
from sparknlp_embed.store.versions import NEIGHBOURS, NEXT_ITEMS, STATE
from sparknlp_embed.vectors.loading import find_vectors, is_vector_file
from sparknlp_embed.vectors.vectors import Vectors

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def neighbours(
    source: PathLike,
    output: PathLike,
    *,
    top: int = 10,
    allowed: Allowed | None = None,
    cosine: bool = False,
    spark: SparkSession | None = None,
) -> dict[str, Any]:
    """Write each token's `top` neighbours to the new folder `output`.

    Only the `allowed` tokens may be neighbours: a list of them, or a file with one on each line.
    A version of sessions ranks by what comes next, unless `cosine` is set.
    """
    if not 1 <= top <= MOST_NEIGHBOURS:
        raise InputError(f"top must be from 1 to {MOST_NEIGHBOURS:,}, but got {top:,}.")
    target, vectors = NewFolder(output), Vectors.load(source)
    with target.filling() as staging, spark_cluster(spark, 1, staging) as cluster:
        if vectors.statistics:
            folder = vectors.statistics.folder
        else:  # so that the file is parsed once, and only the driver needs it
            vectors.write_lookup(folder := staging / "model")
        blend = None if cosine or is_vector_file(source) else _blend(source, folder)
        ranking = Ranking(folder, top, blend, stage_allowed(allowed, vectors, staging))
        table = write_neighbours(cluster, ranking, target.folder, staging)
    return table.model_dump() | {"tables": {NEIGHBOURS: target.folder.uri}}


def _blend(source: PathLike, folder: Location) -> Blend | None:
    """That of the version in `folder`, if it predicts next items."""
    store, wanted = Store.named_by(source)
    if not isinstance(find_vectors(store, wanted), VersionManifest):
        return None
    version = store.version(int(folder.name))  # a night may have published another by now
    if version.next_items is None:
        return None
    require_whole(store, version, "Name another version.", only=[STATE, NEXT_ITEMS])
    return version.next_items.blend
