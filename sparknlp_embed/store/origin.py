"""Where a model in memory came from, so that a long-lived process can follow its store."""

from collections.abc import Callable
from dataclasses import dataclass

from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location, PathLike
from sparknlp_embed.store.manifests import Artifact


@dataclass(frozen=True)
class Origin[Model]:
    source: str  # a whole path or URI, since the process may change its folder
    state: str  # of the artifact that was loaded
    find: Callable[[str], Artifact]  # the one that a source names now
    load: Callable[[str], Model]

    @classmethod
    def of(
        cls, source: PathLike, find: Callable[[str], Artifact], load: Callable[[str], Model]
    ) -> Origin[Model] | None:
        """None for `STORE@NUMBER`, which never changes.

        Make it before the model is loaded, so that a version which comes meanwhile is not missed.
        """
        if (Store.named_by(source)[1] or "").isdecimal():
            return None
        uri = Location.parse(source).uri
        return cls(uri, _state_of(find(uri)), find, load)


def refreshed[Model](model: Model, origin: Origin[Model] | None) -> Model:
    """`model`, if its source still names the same artifact; or else that one, loaded anew."""
    if origin is None or _state_of(origin.find(origin.source)) == origin.state:
        return model
    return origin.load(origin.source)


def _state_of(artifact: Artifact) -> str:
    """The time tells it from one of the same number in a store that was made anew."""
    return f"{artifact.folder} {artifact.written}"
