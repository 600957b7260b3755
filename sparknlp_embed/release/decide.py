"""The decision of a run: whether it makes a version of a model, and how. It reads no file."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any, Literal

from sparknlp_embed.config.section import Shapes, is_same
from sparknlp_embed.store.history import ModelHistory, Quarantined
from sparknlp_embed.store.provenance import Files, MadeFrom, files_beyond

# A night goes on from the current version unless one of these differs. A change to any other
# setting waits for new text, unless it is of the table of neighbours.
_RULES_OUT_A_WARM_START = Shapes.CORPUS | Shapes.TABLE | Shapes.OBJECTIVE


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """The version that a run would make."""

    made_from: MadeFrom
    settings: dict[str, Any]  # all that would shape it or the gate's result
    files: Files
    quarantined: Mapping[str, Quarantined] = field(default_factory=dict)  # there, but left out
    wordless: Set[str] = frozenset()  # those of `files` that have no two tokens together
    has_collapsed: bool = False  # whether a night's corpus would fail the gate by its size
    nightly: bool = False
    can_go_on: bool = False  # whether the method can start from earlier vectors
    full: bool = False


@dataclass(frozen=True)
class Decision:
    action: Literal["nothing", "held_back", "warm_start", "from_scratch"]
    reason: str  # a clause that can follow "since"
    version: int | None = None  # the one that the decision rests on

    @property
    def trains(self) -> bool:
        return self.action in ("warm_start", "from_scratch")


def decide(model: ModelHistory, wanted: Wanted, accepted: Files, damaged: bool = False) -> Decision:
    """What a run does. The current version was made from `accepted`, and may be `damaged`."""
    compared = _RULES_OUT_A_WARM_START if wanted.nightly else ~Shapes.NO_RESULT
    current, held = model.current, model.held_back

    def is_wanted(number: int) -> bool:
        return model.versions[number].made_from.matches(
            wanted.made_from, compared | Shapes.NEIGHBOURS
        )

    if wanted.full:
        return Decision("from_scratch", "--full was given")
    if held and is_wanted(held) and not version_to_retry(model, wanted.settings):
        return Decision("held_back", f"version {held} has the same inputs and settings", held)
    if current is None:
        return Decision("from_scratch", "there is no version yet")
    if damaged:
        return Decision("from_scratch", f"version {current} is damaged", current)

    entry = model.versions[current]
    changed = entry.made_from.differences(wanted.made_from, compared)
    has_news = _has_news(wanted, accepted)
    of_the_table = entry.made_from.differences(wanted.made_from, Shapes.NEIGHBOURS)
    if not (entry.imported or changed or has_news or of_the_table):
        return _staying(model, wanted, "nothing is new")
    for number in model.in_state("rolled_back"):
        if number > current and is_wanted(number):
            return _staying(
                model, wanted, f"it would repeat version {number}, which was rolled back"
            )
    if entry.imported:
        return Decision("from_scratch", f"version {current} was imported", current)
    if changed:
        return Decision("from_scratch", f"{', '.join(changed)} changed", current)
    reason = f"{'the input' if has_news else ', '.join(of_the_table)} changed"
    if wanted.nightly and wanted.can_go_on:
        return Decision("warm_start", reason, current)
    return Decision("from_scratch", reason)


def version_to_retry(model: ModelHistory, settings: dict[str, Any]) -> int | None:
    """The held-back version, if it had other `settings`. They may be what failed, not its files."""
    held = model.held_back
    return held if held and not is_same(model.versions[held].settings, settings) else None


def _staying(model: ModelHistory, wanted: Wanted, reason: str) -> Decision:
    """The current version stays. That is a failure if files have come, and were left out."""
    held, left_out = model.held_back, wanted.quarantined.values()
    if held and any(file.version == held for file in left_out):
        return Decision("held_back", "all that is new is in quarantine", held)
    if any(file.judged_by is not None for file in left_out):
        return Decision("held_back", "all that is new was set aside")
    return Decision("nothing", reason, model.current)


def _has_news(wanted: Wanted, accepted: Files) -> bool:
    """Whether the inputs call for a version. On old text alone, a night only wears the vectors out.

    An accepted file whose new content is in quarantine counts as it was accepted.
    """
    still_accepted = {name: accepted[name] for name in wanted.quarantined if name in accepted}
    if still_accepted | dict(wanted.files) == accepted:
        return False
    has_new_text = not wanted.wordless >= files_beyond(wanted.files, accepted).keys()
    return has_new_text or wanted.has_collapsed or not wanted.nightly
