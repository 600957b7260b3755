"""One history of all models, from the two that version 1 kept."""

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.store.migrations import Content
from sparknlp_embed.store.migrations.version_2.inputs import upgraded_fingerprints
from sparknlp_embed.store.migrations.version_2.manifests import upgraded_manifest
from sparknlp_embed.store.migrations.version_2.old_store import UNREADABLE, OldStore


def upgraded_history(old: OldStore, former: Content) -> Content:
    index = old.read("classifiers.json", 1)
    models = {"vectors": _vectors_history(old, former)} if former else {}
    for name, current in index.get("current", {}).items():
        numbers = sorted(int(n) for n, owner in index["versions"].items() if owner == name)
        versions = {
            n: _entry(old, f"classifiers/{n:06}")
            | {"state": "rolled_back" if n > current["version"] else "published"}
            | {"replaced": before}
            for before, n in zip([None, *numbers], numbers, strict=False)
        }
        models[f"classifier:{name}"] = {"current": current["version"], "versions": versions}
    last = {"versions": former.get("last_number", 0), "classifiers": index.get("last_number", 0)}
    return {"models": models, "last_numbers": last}


def _vectors_history(old: OldStore, former: Content) -> Content:
    versions = {n: e | _entry(old, f"versions/{int(n):06}") for n, e in former["versions"].items()}
    entries = former["quarantine"]
    files = upgraded_fingerprints(old, {n: e["fingerprint"] for n, e in entries.items()}, "vectors")
    quarantine = []
    for name, fingerprint in files.items():
        version = entries[name]["version"]
        state = versions.get(str(version), {}).get("state", "not accepted").replace("_", " ")
        reason = f"it came with version {version}, which was {state}"
        quarantine.append(
            {"file": name, "fingerprint": fingerprint, "version": version, "reason": reason}
        )
    return former | {"versions": versions, "quarantine": quarantine}


def _entry(old: OldStore, folder: str) -> Content:
    """What the history now repeats of a version's manifest."""
    try:
        manifest = old.read(path := f"{folder}/manifest.json")
        if manifest["format_version"] == 1:
            manifest = upgraded_manifest(old, path, manifest)
    except UNREADABLE:
        return {"made_from": {}}
    chosen = manifest.get("memory", manifest)["settings"] or {}
    judged = Settings().over(chosen).shaping(Shapes.WORDS | Shapes.GATE)
    return {
        "made_from": manifest["made_from"],
        "settings": manifest["made_from"]["settings"] | judged,
        "imported": bool(manifest.get("imported")),
    }
