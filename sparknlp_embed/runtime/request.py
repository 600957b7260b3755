"""What a run is asked to do: the command line laid over what the store remembers."""

import json
import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.inputs import Inputs, name_inputs
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import SavedSettings

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    store: Store
    inputs: dict[str, InputSettings]
    frames: dict[str, "DataFrame"]
    settings: Settings

    def remember(self, *sections: str) -> None:
        """Store the inputs, and the settings of `sections` or of all. Call it once they worked."""
        before, chosen = self.store.memory(), self.settings.chosen()
        chosen.get("gate", {}).pop("enabled", None)  # one forced night must not unguard all others
        settings = before.settings | {s: chosen[s] for s in chosen if s in (sections or chosen)}
        # Compared as JSON, in which one document (1) differs from all of them (1.0).
        if before.inputs != self.inputs or json.dumps(before.settings) != json.dumps(settings):
            memory = SavedSettings(inputs=self.inputs, settings=settings)
            self.store.lock.write(self.store.memory_file, memory.to_json())


def make_request(
    store: Store,
    added: Inputs,
    removed: Inputs,
    given: Settings,
    memory: SavedSettings | None = None,
) -> Request:
    """`memory` is the corpus's, unless another is given."""
    memory = memory or store.memory()
    settings = given.over(memory.settings)
    settings.check()
    inputs, named = dict(memory.inputs), name_inputs(added)
    for path in name_inputs(removed):
        if inputs.pop(path, None) is None:
            known = ", ".join(memory.inputs) or "none"
            raise InputError(f"{path} is not an input of {store.root}. Its inputs are: {known}.")
    # Each input keeps its own way of being read: a new one's encoding must not garble an old one.
    for path in named or list(inputs):
        earlier = inputs[path].model_dump() if path in inputs else settings.input.inherited()
        inputs[path] = InputSettings.model_validate(earlier | given.chosen().get("input", {}))
    if not inputs:
        raise InputError(f"{store.root} would have no input. Name one with --input PATH")
    frames = {name: frame for name, frame in named.items() if frame is not None}
    request = Request(store, inputs, frames, settings)
    if memory.inputs:
        _log_differences(memory, request)
    return request


def _log_differences(memory: SavedSettings, request: Request) -> None:
    for path in sorted(request.inputs.keys() ^ memory.inputs.keys()):
        log.info("Input %s: %s", "added" if path in request.inputs else "removed", path)
    before = Settings().over(memory.settings).flat()
    for name, value in request.settings.flat().items():
        if repr(value) != repr(before[name]):
            log.info("Setting changed: %s from %s to %s", name, before[name], value)
