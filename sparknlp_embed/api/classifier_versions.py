"""Describing a store's classifiers, and going back to an earlier one."""

from typing import Any

from sparknlp_embed.store.classifier_records import ClassifierManifest
from sparknlp_embed.store.classifiers import classifier_number, point_to_classifier, read_classifier
from sparknlp_embed.store.layout import CLASSIFIER, REPORT, Store
from sparknlp_embed.store.location import PathLike
from sparknlp_embed.store.writing import writing


def classifier_versions(source: PathLike) -> list[dict[str, Any]]:
    store, _ = Store.named_by(source)
    index = store.classifier_index()
    return [
        {
            "version": manifest.version,
            "name": manifest.name,
            "current": index.current[manifest.name].version == manifest.version,
            "model": manifest.model,
            "accuracy": manifest.validation["accuracy"],
            "f1": manifest.validation["f1"],
            "written": manifest.written.isoformat(timespec="seconds"),
        }
        for manifest in (read_classifier(store, number) for number in index.versions)
    ]


def publish_classifier(source: PathLike, version: int | str) -> dict[str, Any]:
    """Make a version the current one of its name."""
    with writing(Store.named_by(source)[0]) as (store, _):
        point_to_classifier(store, number := classifier_number(store, str(version)))
        return summary_of(store, read_classifier(store, number))


def summary_of(store: Store, manifest: ClassifierManifest) -> dict[str, Any]:
    recipe = manifest.fitting.recipe
    return {
        "name": manifest.name,
        "version": manifest.version,
        "model": manifest.model,
        "features": str(recipe or "sequences"),
        "classes": len(manifest.labels),
        "rows": manifest.split,
        "rejected": manifest.rows.rejected,
        "validation": manifest.validation,
        "inputs": list(manifest.memory.inputs),
        "embedding": None if recipe else f"{store.root}@{CLASSIFIER}{manifest.name}",
        "report": str(store.classifier_folder(manifest.version) / REPORT),
        "seconds": manifest.seconds,
    }
