"""What version 2 adds to a manifest: the artifact's files, and what it was made from."""

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import Settings, overlaid
from sparknlp_embed.store.migrations import Content
from sparknlp_embed.store.migrations.version_2.inputs import (
    FORMER_TRAINING,
    is_table,
    upgraded_fingerprints,
    upgraded_vectors_state,
    with_former_defaults,
)
from sparknlp_embed.store.migrations.version_2.old_store import OldStore, part_paths
from sparknlp_embed.store.provenance import Fingerprint, MadeFrom
from sparknlp_embed.text.tokenizer import Tokenizer

_FORMER_CLASSIFIER = {"multilabel": False, "class_weights": "none"}


def upgraded_manifest(old: OldStore, path: str, content: Content) -> Content:
    """The `content` of the manifest at `path`, with the fields that version 2 adds."""
    folder = f"{path.rsplit('/', 2)[0]}/{number_of(content):06}"
    convert = {
        "corpora": _corpus,
        "features": _features,
        "versions": _version,
        "classifiers": _classifier,
    }[path.partition("/")[0]]
    paths = old.own_files(folder) + part_paths(content.get("parts", []))
    return content | convert(old, folder, content) | old.listed(folder, paths)


def number_of(manifest: Content) -> int | None:
    return manifest.get("version") or manifest.get("summary", manifest).get("number")


def _corpus(old: OldStore, folder: str, manifest: Content) -> Content:
    records = manifest["files"]
    files = _corpus_files(old, manifest)
    made_from = _made_from(old, folder, files, _settings(manifest["summary"]))
    for name, record in records.items():
        nanoseconds = None if is_table(name) else record["fingerprint"]["modified_ns"]
        record["modified"] = nanoseconds / 1e9 if nanoseconds else manifest["written"]
    return {
        "files": {name: records[name] | {"fingerprint": files[name]} for name in files},
        "made_from": made_from.model_dump(),
    }


def _features(old: OldStore, folder: str, manifest: Content) -> Content:
    corpus, kind = old.current_corpus, folder.split("/")[1]
    settings = _settings(manifest["corpus"], **{kind: manifest["settings"]})
    is_current = corpus and corpus["summary"].get("digest") == manifest["corpus"]["digest"]
    files = _corpus_files(old, corpus) if is_current else {}  # no corpus has none
    return {"made_from": _made_from(old, folder, files, settings).model_dump()}


def _version(old: OldStore, folder: str, manifest: Content) -> Content:
    if manifest["imported"]:
        return {"made_from": MadeFrom().model_dump()}
    training, counting = manifest["training"] | FORMER_TRAINING, manifest["cooccurrence"] or {}
    settings = _settings(manifest["corpus"], training=training, cooccurrence=counting)
    files = upgraded_fingerprints(old, old.read(f"{folder}/inputs.json")["files"], "vectors")
    vectors = upgraded_vectors_state(old, training["initial_vectors"], manifest["initial_vectors"])
    made_from = _made_from(old, folder, files, settings).adding({}, vectors)
    return {"made_from": made_from.model_dump(), "training": training} | with_former_defaults(
        manifest
    )


def _classifier(old: OldStore, folder: str, manifest: Content) -> Content:
    memory = manifest["memory"] | with_former_defaults(manifest["memory"])
    memory["settings"] = overlaid(memory["settings"], {"classifier": _FORMER_CLASSIFIER})
    settings = Settings().over(memory["settings"])
    files = upgraded_fingerprints(old, manifest["files"], f"classifier:{manifest['name']}")
    vectors = upgraded_vectors_state(
        old, settings.classifier.embeddings, manifest["shaping"]["embeddings"]
    )
    made_from = _made_from(old, folder, files, settings.shaping(Shapes.CLASSIFIER))
    return {
        "files": files,
        "made_from": made_from.adding({}, vectors).model_dump(),
        "memory": memory,
    }


def _corpus_files(old: OldStore, corpus: Content) -> Content:
    files = {name: record["fingerprint"] for name, record in corpus["files"].items()}
    return upgraded_fingerprints(old, files, "vectors", time="modified_ns")


def _made_from(old: OldStore, folder: str, files: Content, settings: Content) -> MadeFrom:
    tokenizer = Tokenizer.from_json((old.root / folder / "tokenizer.json").read_bytes())
    fingerprints = {name: Fingerprint(**file) for name, file in files.items()}
    return MadeFrom.of(fingerprints, tokenizer, settings)


def _settings(corpus: Content, **sections: Content) -> Content:
    """For `MadeFrom`: those of a corpus's summary, and of other `sections`."""
    reading = {"deduplicate": corpus["deduplicated"]}
    sections |= {"input": reading, "text": corpus["text"], "vocabulary": corpus["vocabulary"]}
    return Settings().over(sections).shaping(Shapes.CORPUS | Shapes.TABLE | Shapes.VECTORS)
