"""What a run is asked to do: the command line laid over what the store remembers."""

import json
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass

from sparknlp_embed.config.settings import InputSettings, Settings
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import Memory

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]


@dataclass(frozen=True)
class Request:
    store: Store
    inputs: dict[str, InputSettings]
    settings: Settings

    def remember(self, *sections: str) -> None:
        """Store the inputs, and the settings of `sections` or of all. Call it once they worked."""
        before, chosen = self.store.memory(), self.settings.chosen()
        settings = before.settings | {s: chosen[s] for s in chosen if s in (sections or chosen)}
        # Compared as JSON, in which one document (1) differs from all of them (1.0).
        if before.inputs != self.inputs or json.dumps(before.settings) != json.dumps(settings):
            Memory(inputs=self.inputs, settings=settings).write(self.store.memory_file)


def make_request(store: Store, added: Paths, removed: Paths, given: Settings) -> Request:
    memory = store.memory()
    settings = given.over(memory.settings)
    inputs = dict(memory.inputs)
    for path in _uris(removed):
        if inputs.pop(path, None) is None:
            known = ", ".join(memory.inputs) or "none"
            raise InputError(f"{path} is not an input of {store.root}. Its inputs are: {known}.")
    # Each input keeps its own way of being read: a new one's encoding must not garble an old one.
    for path in _uris(added) or list(inputs):
        earlier = inputs.get(path, settings.input).model_dump()
        inputs[path] = InputSettings.model_validate(earlier | given.chosen().get("input", {}))
    if not inputs:
        raise InputError(f"{store.root} would have no input. Name one with --input PATH")
    request = Request(store, inputs, settings)
    if memory.inputs:
        _log_differences(memory, request)
    return request


def _uris(paths: Paths) -> list[str]:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [Location.parse(path).uri for path in several]


def _log_differences(memory: Memory, request: Request) -> None:
    for path in sorted(request.inputs.keys() ^ memory.inputs.keys()):
        log.info("Input %s: %s", "added" if path in request.inputs else "removed", path)
    before = Settings().over(memory.settings).flat()
    for name, value in request.settings.flat().items():
        if value != before[name]:
            log.info("Setting changed: %s from %s to %s", name, before[name], value)
