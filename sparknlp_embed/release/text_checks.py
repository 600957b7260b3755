"""Whether some new text is fit to train on, by its figures and those of the corpus's own text."""

from collections.abc import Iterator
from dataclasses import dataclass

from sparknlp_embed.config.releases import GateSettings
from sparknlp_embed.evaluation.text_profile import Profile, Sampled
from sparknlp_embed.store.version_records import Check

REAL_SIZE = 2000  # tokens; in this much text, a check that cannot be made fails

_FEWEST_TOKENS, _FEWEST_SURPLUS, _FEWEST_WORDS, _FEWEST_PAIRS = 200, 150, 50, 30  # to judge by
_ERRORS = 2  # standard errors; a smaller difference may be chance
_LEAST_GAIN = 0.02
_USUAL_GAIN = 0.1  # on Wikipedia. More comes from learning a text by heart
_MOST_SAMENESS, _USUAL_SAMENESS = 4, 0.05  # times the corpus's; and what any narrow topic may have
_LEAST_KNOWN = 0.5  # of the share of the corpus's own tokens that have a vector

# What text is compared with if none of the corpus's own is at hand.
ORDINARY = Profile(
    1000, 0, 700, Sampled(1000, 1000 * _USUAL_GAIN, 0), Sampled(0, 0, 0), Sampled(100, 1, 1)
)


@dataclass(frozen=True)
class Usual:
    """What new text is compared with."""

    profile: Profile  # of the text that the version was trained on
    version: int | None  # None if its words cannot be looked up in the new text
    sessions: bool  # whether the corpus is token lists


def text_checks(text: Profile, usual: Usual, settings: GateSettings) -> Iterator[Check]:
    """The checks that this much text allows. Each detail can follow the text's name."""
    if text.tokens >= _FEWEST_TOKENS or text.surplus >= _FEWEST_SURPLUS:
        yield _repetition(text, usual.profile, settings)
    words = text.tokens - text.surplus
    if usual.sessions:  # new items, and a run on a few, are what a shop's good days look like
        if usual.version and words >= _FEWEST_TOKENS:
            yield from filter(None, [_fit(text, usual, settings)])
        return
    if usual.version and words >= _FEWEST_WORDS:
        yield _known_words(text, usual)
    if usual.version and words >= _FEWEST_TOKENS:
        yield from filter(None, [_variety(text, usual.profile), _fit(text, usual, settings)])


def shares_fault(check: Check, text: Profile) -> bool:
    """Whether a text that is too short to judge has its share in what a `check` of many found."""
    if check.passed or check.limit is None or check.name in ("new_text", "variety"):
        return True
    if check.name == "repetition":
        return text.surplus > check.limit * text.tokens
    return text.known < check.limit * (text.tokens - text.surplus)


def shrinking_check(tokens: int, before: int, settings: GateSettings) -> Check:
    """Of a changed file. One that is small anyway fails only if nothing is left."""
    share, limit = tokens / before, settings.min_corpus_share
    passed = share >= limit or (tokens > 0 and before - tokens < _FEWEST_TOKENS)
    detail = f"has {tokens:,} tokens after {before:,} (gate.min_corpus_share is {limit:g})"
    return Check(name="file_size", passed=passed, value=share, limit=limit, detail=detail)


def _repetition(text: Profile, usual: Profile, settings: GateSettings) -> Check:
    """Where the corpus's own text repeats much, as logs do, the limit holds for the rest."""
    share, usual_share = text.surplus / text.tokens, usual.surplus / max(usual.tokens, 1)
    limit = usual_share + settings.max_repeated_share * (1 - usual_share)
    detail = (
        f"is {share:.0%} repeated passages, where the limit is {limit:.0%} "
        "(see gate.max_repeated_share)"
    )
    return Check(name="repetition", passed=share <= limit, value=share, limit=limit, detail=detail)


def _known_words(text: Profile, usual: Usual) -> Check:
    share, usual_share = (p.known / max(p.tokens - p.surplus, 1) for p in (text, usual.profile))
    error = 0.5 / (text.tokens - text.surplus) ** 0.5  # at most
    limit = _LEAST_KNOWN * usual_share - _ERRORS * error
    detail = (
        f"has {share:.0%} of its tokens in version {usual.version}, where the corpus has "
        f"{usual_share:.0%} and the limit is {limit:.0%}"
    )
    return Check(name="known_words", passed=share >= limit, value=share, limit=limit, detail=detail)


def _variety(text: Profile, usual: Profile) -> Check | None:
    """A few keywords in any order repeat no passage, and steer their words all the same."""
    if (sample := text.sameness).pairs < _FEWEST_TOKENS / 2:
        return None
    limit = max(_MOST_SAMENESS * usual.sameness.mean, _USUAL_SAMENESS) + _ERRORS * sample.error
    detail = (
        f"has few different words: two are the same {sample.mean:.0%} of the time, where the "
        f"corpus has {usual.sameness.mean:.0%} and the limit is {limit:.0%}"
    )
    return Check(
        name="variety", passed=sample.mean <= limit, value=sample.mean, limit=limit, detail=detail
    )


def _fit(text: Profile, usual: Usual, settings: GateSettings) -> Check | None:
    """None if the version does not predict its own text either, or the text is too short."""
    # Word order tells more, but titles are too short for it, and shopping lists have none.
    expected = 0 if usual.sessions else _usual_gain(usual.profile.far_rival)
    gain = text.far_rival
    if not expected or 5 * gain.pairs <= text.any_rival.pairs or gain.pairs < _FEWEST_PAIRS:
        expected, gain = _usual_gain(usual.profile.any_rival), text.any_rival
    may_be_unknown = usual.sessions or text.tokens < REAL_SIZE
    if not expected or (gain.pairs < _FEWEST_PAIRS and may_be_unknown):
        return None
    if gain.pairs < _FEWEST_PAIRS:
        detail = (
            f"cannot be checked: hardly any of its words in version {usual.version} are neighbours"
        )
        return Check(name="new_text", passed=False, detail=detail)
    fit, limit = gain.mean / expected, settings.min_new_text_fit - _ERRORS * gain.error / expected
    scale = "random words have 0 and ordinary text"
    if usual.sessions:
        scale = "shuffled items have 0 and ordinary sessions"
    detail = (
        f"fits version {usual.version} by {fit:.2f}, where {scale} "
        f"about 1; the limit for {gain.pairs:,.0f} pairs is {limit:.2f} (see gate.min_new_text_fit)"
    )
    return Check(name="new_text", passed=fit >= limit, value=fit, limit=limit, detail=detail)


def _usual_gain(gain: Sampled) -> float:
    """That of a version on its own text; 0 if it may be chance."""
    is_real = gain.pairs >= _FEWEST_PAIRS and gain.mean > max(_LEAST_GAIN, 2 * _ERRORS * gain.error)
    return min(gain.mean, _USUAL_GAIN) if is_real else 0
