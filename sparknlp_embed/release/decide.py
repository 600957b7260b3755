"""A held-back version: whether its verdict still stands, and how users are told of it."""

from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import HeldBackError
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.version_records import VersionManifest


def trains_as(settings: Settings, version: VersionManifest) -> bool:
    wanted = settings.training.shaping(), settings.counting
    return (version.training.shaping(), version.cooccurrence) == wanted


def is_judged_as(settings: Settings, version: VersionManifest) -> bool:
    """Whether these settings would make the same version, and give it the same verdict."""
    then = Settings().over(version.settings or {})
    same = all(
        getattr(settings, name) == getattr(then, name) for name in ("text", "vocabulary", "gate")
    )
    return same and trains_as(settings, version)


def blames_files(version: VersionManifest) -> bool:
    """A corpus that has shrunk is not the fault of the files that came."""
    return any(check.name != "corpus_size" for check in version.failures)


def last_held_back(store: Store) -> VersionManifest | None:
    """The newest version, candidates apart, if the gate held it back."""
    versions = store.history().versions
    newest = max((n for n, entry in versions.items() if entry.state != "candidate"), default=None)
    return store.version(newest) if newest and versions[newest].state == "held_back" else None


def held_back_error(run: Run, version: VersionManifest) -> HeldBackError:
    store, number, history = run.store, version.version, run.store.history()
    run.summary.new_version = number
    run.summary.checks, run.summary.drift = version.checks, version.drift
    stays = f", and version {history.current} stays current" if history.current else ""
    lines = [f"the gate held back version {number}{stays}."]
    lines += [f"  {check.name}: {check.detail}" for check in version.failures]
    if files := [path for path, entry in history.quarantine.items() if entry.version == number]:
        lines.append(
            f"{len(files):,} file(s) are in quarantine until they change, first {files[0]}"
        )
    elif history.current and not blames_files(version):
        accepted = store.version_inputs(history.current)
        changed = [path for path in run.summary.quarantined if path in accepted]
        lines += [f"{path} is in quarantine, and with it its earlier text." for path in changed[:3]]
    lines.append(
        f"Look at it with diff, or accept it with: sparknlp-embed publish {store.root} {number}"
    )
    return HeldBackError("\n".join(lines))
