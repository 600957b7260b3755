"""What becomes of a version of any model: published or held back, and later chosen by a person."""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from textwrap import indent
from typing import Any

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.settings import overlaid, select
from sparknlp_embed.errors import DamagedError, EmbedError, HeldBackError, InputError
from sparknlp_embed.release.decide import Decision, Wanted
from sparknlp_embed.release.repair import essential_damage
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store.artifacts import damage_in_words
from sparknlp_embed.store.history import VECTORS, Entry, Event, History, Quarantined, State
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import SavedSettings
from sparknlp_embed.store.pointers import changing_history
from sparknlp_embed.store.provenance import Files
from sparknlp_embed.store.version_records import Check, Judged, VersionManifest
from sparknlp_embed.training.methods import method_named

log = logging.getLogger(__name__)

_SHOWN_FAILURES = 10


def report_decision(
    run: Run, model: str, decision: Decision, quarantined: Mapping[str, Quarantined] | None = None
) -> None:
    """Put a decision into the summary. One that a version is still held back ends the run."""
    run.summary.reason = decision.reason
    if decision.action == "held_back" and decision.version:
        raise held_back_error(run, model, run.store.manifest(model, decision.version))
    if decision.action == "held_back":
        raise set_aside_error(run.store, quarantined or {})
    if decision.action == "nothing":
        log.info(f"Version {decision.version} is up to date, since {decision.reason}.")
        run.summary.outcome = "unchanged"


def record(run: Run, model: str, manifest: Judged, wanted: Wanted, name: str | None = None) -> None:
    """List a committed version: as the candidate `name`, or else as published or held back."""
    number = manifest.version
    with changing_history(run.store) as history:
        versions = history.of(model)
        state: State = "candidate" if name else "held_back"
        entry = Entry(
            state=state, made_from=manifest.made_from, settings=wanted.settings, name=name
        )
        versions.add(number, entry)
        if not name and not manifest.failures:
            versions.publish(number, wanted.files)
            run.summary.outcome = "published"
        elif not name:
            # After a retry, the last result for these files no longer stands.
            versions.lift_quarantine(wanted.files)
            new = _new_files(run.store, history, model, wanted.files)
            for file, reason in blame(manifest, new).items():
                versions.set_aside({file: new[file]}, number, reason)
        for retired in versions.retire((run.store.settings() if name else run.settings).retention):
            log.info(f"Retired version {retired}.")
    run.summary.new_version, run.summary.checks = number, manifest.checks
    for check in manifest.checks:
        if check.passed is None:
            log.warning(f"the gate cannot check {check.name}: {check.detail}.")


def blame(manifest: Judged, new: Files) -> dict[str, str]:
    """Which of the `new` files go into quarantine for a version's failures, each with the reason.

    Those that failed a check of their own do. If none did, all are suspect, of any failure that
    text can cause.
    """
    failures = [check for check in manifest.failures if _blames_files(check)]
    named = {check.file: check for check in failures if check.file in new}
    blamed = named or {file: check for check in failures[:1] for file in new}
    return {
        str(file): f"version {manifest.version} failed {check.name}: {check.detail}"
        for file, check in blamed.items()
    }


def held_back_error(run: Run, model: str, manifest: Judged) -> HeldBackError:
    """The error that ends a run whose version is held back. It also fills in the run's summary."""
    store, number, versions = run.store, manifest.version, run.store.history().of(model)
    run.summary.new_version, run.summary.checks = number, manifest.checks
    if isinstance(manifest, VersionManifest):
        run.summary.drift = manifest.drift
    stays = f", and version {versions.current} stays current" if versions.current else ""
    lines = [f"the gate held back version {number}{stays}."]
    lines += [f"  {check.name}: {check.detail}" for check in manifest.failures[:_SHOWN_FAILURES]]
    if files := [entry.file for entry in versions.quarantine if entry.version == number]:
        lines.append(
            f"{len(files):,} file(s) are in quarantine until they change, first {files[0]}"
        )
    else:
        accepted = accepted_files(store, model, versions.baseline)
        changed = [name for name in run.summary.quarantined if name in accepted]
        lines += [f"{name} is in quarantine, and with it its earlier text." for name in changed[:3]]
    look = "Look at it with diff" if model == VECTORS else "Look at its report.html"
    lines.append(f"{look}, or accept it with: {_publish_command(store, model, number)}")
    return HeldBackError("\n".join(lines))


def set_aside_error(store: Store, quarantined: Mapping[str, Quarantined]) -> EmbedError:
    """The error that ends a run which has set files aside, and makes no version."""
    entries = [entry for entry in quarantined.values() if entry.judged_by is not None]
    current = store.history().of(VECTORS).current
    lines = [f"{len(entries):,} file(s) are set aside, and version {current} stays current."]
    lines += [indent(entry.reason, "  ") for entry in entries[:_SHOWN_FAILURES]]
    if not any(entry.is_readable for entry in entries):
        return InputError("\n".join(lines))
    lines.append(
        f"If one is in fact good, take it in with: sparknlp-embed accept {store.root} FILE"
    )
    return HeldBackError("\n".join(lines))


def accept_files(store: Store, names: Collection[str]) -> list[str]:
    """Release files from every model's quarantine, so that the next run takes them in unjudged."""
    with changing_history(store) as history:
        found = [(m, q) for m, model in history.models.items() for q in model.quarantine]
        stamps = {m: store.stamps(m).files for m in history.models}
        for name in names:
            # A file may have had other content in quarantine before, or have been renamed since.
            seen = {stamps[m][name].checksum for m in stamps if name in stamps[m]}
            chosen = [(m, q) for m, q in found if q.fingerprint.checksum in seen]
            chosen = [(m, q) for m, q in chosen if q.file == name or not q.by_name]
            chosen = chosen or [(m, q) for m, q in found if q.file == name][-1:]
            if not chosen:
                raise InputError(f"{name} is not in quarantine. The command status lists what is.")
            for model, entry in chosen:
                if not entry.is_readable:
                    raise InputError(f"{name} has to be mended, since {entry.reason}")
                versions = history.of(model)
                versions.lift_quarantine({name: entry.fingerprint})
                versions.accepted.append(entry)
                if entry.version and entry.version == versions.held_back:
                    versions.versions[entry.version].settings["accepted"] = name  # so it is retried
                history.events.append(Event(command="accept", model=model, detail=name))
    return list(names)


def publish_version(store: Store, model: str, number: int) -> dict[str, Any]:
    """Make a version current whatever the gate said. Going back to an earlier one is a rollback."""
    versions = store.history().of(model)
    if versions.versions[number].state == "published" and number < (versions.current or 0):
        return roll_back(store, model, number)
    manifest = _usable(store, model, number)
    if any(check.name == "finite" for check in manifest.failures):
        raise InputError(f"version {number} holds NaN or infinity, so it cannot be published.")
    _restore_settings(store, manifest)
    with changing_history(store) as history:
        history.of(model).publish(number, store.version_inputs(number, model))
        history.events.append(Event(command="publish", model=model, version=number))
    return {"version": number, "replaced": history.of(model).previous}


def roll_back(store: Store, model: str, number: int | None) -> dict[str, Any]:
    """Go back to a version, by default the one before, and quarantine the files since."""
    with changing_history(store) as history:
        versions = history.of(model)
        if (left := versions.current) is None:
            raise InputError(f"{store.root} has no published version to go back from.")
        number = number or versions.versions[left].replaced
        if number is None or number not in versions.versions:
            raise InputError(f"{store.root} keeps no version from before version {left}.")
        if number == left:
            raise InputError(f"version {number} is the current one already.")
        if (state := versions.versions[number].state) != "published":
            raise InputError(
                f"version {number} is listed as {state.replace('_', ' ')}, so it is not one to go "
                f"back to.\nMake it current with: {_publish_command(store, model, number)}"
            )
        _restore_settings(store, _usable(store, model, number))
        distrusted = versions.baseline
        files = accepted_files(store, model, distrusted)
        versions.roll_back(number, store.version_inputs(number, model))
        files = _new_files(store, history, model, files)
        versions.set_aside(files, distrusted or left, f"version {left} was rolled back")
        detail = f"from version {left}; {len(files):,} file(s) went into quarantine"
        history.events.append(Event(command="rollback", model=model, version=number, detail=detail))
    return {"version": number, "replaced": left, "quarantined": list(files)}


def pin_version(store: Store, model: str, number: int, pinned: bool) -> dict[str, Any]:
    """Keep a version from retention, or stop doing so."""
    with changing_history(store) as history:
        history.of(model).versions[number].pinned = pinned
        command = "pin" if pinned else "pin --remove"
        history.events.append(Event(command=command, model=model, version=number))
    return {"version": number, "pinned": pinned}


def accepted_files(store: Store, model: str, number: int | None) -> Files:
    """The files of a version; none if there is no version, or its list is damaged."""
    with suppress(DamagedError):
        return store.version_inputs(number, model)
    return {}


def _new_files(store: Store, history: History, model: str, files: Files) -> Files:
    """Those of `files` that came after the last trusted version that has a list of its own.

    Without such a version no file is newer than another, so none can be blamed. Neither can one
    that is only read in another way.
    """
    for number in history.of(model).trusted:
        if accepted := accepted_files(store, model, number):
            checksums = {file.checksum for file in accepted.values()}
            return {name: file for name, file in files.items() if file.checksum not in checksums}
    return {}


def _blames_files(check: Check) -> bool:
    """The files that came are not to blame if the corpus has shrunk, or cannot be scored."""
    has_no_score = check.name.startswith("score:") and check.value is None
    return check.name != "corpus_size" and not has_no_score


def _usable(store: Store, model: str, number: int) -> Judged:
    manifest = store.manifest(model, number)
    if damage := essential_damage(store, manifest):
        raise DamagedError(f"{damage_in_words(store, damage)}\nChoose another version.")
    return manifest


def _restore_settings(store: Store, version: Judged) -> None:
    """Remember the settings that shaped these vectors, or the next night would undo them.

    A classifier needs no such care, since its runs start from its current version's manifest.
    """
    if not isinstance(version, VersionManifest) or version.settings is None:
        return
    saved, shaped = store.saved(), Shapes.READING | Shapes.WORDS | Shapes.CORPUS | Shapes.VECTORS
    settings = overlaid(
        select(saved.settings, lambda shapes: not shapes & shaped),
        select(version.settings, lambda shapes: shapes & shaped),
    )
    if method_named(version.training.method).reads_cells:
        settings["cooccurrence"] = version.settings.get("cooccurrence", {})
    settings = {section: values for section, values in settings.items() if values}
    inputs = dict(saved.inputs)
    for name in inputs.keys() & version.inputs.keys():
        then = version.inputs[name]
        reading = {key: value for key, value in then if then.shapes_of(key) & Shapes.READING}
        inputs[name] = inputs[name].model_copy(update=reading)
    if (inputs, settings) != (saved.inputs, saved.settings):
        restored = SavedSettings(inputs=inputs, settings=settings)
        store.lock.write(store.settings_file, restored.to_json())


def _publish_command(store: Store, model: str, number: int) -> str:
    return f"sparknlp-embed {'' if model == VECTORS else 'classify '}publish {store.root} {number}"
