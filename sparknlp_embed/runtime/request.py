"""What a run is asked to do: the command line laid over what the store remembers."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.config.section import Shapes, is_same
from sparknlp_embed.config.settings import Settings, overlaid, select
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.inputs import Inputs, name_inputs
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.manifests import SavedSettings

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """Every input of a run, with the way it is read, and all its settings."""

    store: Store
    inputs: dict[str, InputSettings]
    frames: dict[str, DataFrame]
    settings: Settings
    given: Settings  # those of this run's own arguments

    def remember(self, shapes: Shapes | None = None) -> None:
        """Store the inputs, and the settings of `shapes` or all. Call it once they worked."""
        before, chosen = self.store.saved(), self.settings.remembered()
        chosen = select(chosen, lambda shaped: shapes is None or shaped & shapes)
        settings = overlaid(before.settings, chosen)
        if before.inputs != self.inputs or not is_same(before.settings, settings):
            saved = SavedSettings(inputs=self.inputs, settings=settings)
            self.store.lock.write(self.store.settings_file, saved.to_json())


def make_request(
    store: Store,
    added: Inputs,
    removed: Inputs,
    given: Settings,
    saved: SavedSettings | None = None,
) -> Request:
    """Lay what is given over what is `saved`, which by default is that of the corpus."""
    saved = saved or store.saved()
    settings = given.over(saved.settings)
    settings.check()
    inputs, named = dict(saved.inputs), name_inputs(added)
    for path in name_inputs(removed):
        if inputs.pop(path, None) is None:
            known = ", ".join(saved.inputs) or "none"
            raise InputError(f"{path} is not an input of {store.root}. Its inputs are: {known}.")
    # Each input keeps its own way of being read: a new one's encoding must not garble an old one.
    for path in named or list(inputs):
        earlier = inputs[path].model_dump() if path in inputs else settings.input.inherited()
        inputs[path] = InputSettings.model_validate(earlier | given.chosen().get("input", {}))
    if not inputs:
        raise InputError(f"{store.root} would have no input. Name one with --input PATH")
    frames = {name: frame for name, frame in named.items() if frame is not None}
    request = Request(store, inputs, frames, settings, given)
    if saved.inputs:
        _log_differences(saved, request)
    return request


def _log_differences(saved: SavedSettings, request: Request) -> None:
    for path in sorted(request.inputs.keys() ^ saved.inputs.keys()):
        log.info("Input %s: %s", "added" if path in request.inputs else "removed", path)
    before = Settings().over(saved.settings).flat()
    for name, value in request.settings.flat().items():
        if repr(value) != repr(before[name]):
            log.info("Setting changed: %s from %s to %s", name, before[name], value)
