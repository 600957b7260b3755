"""The decision of a run, and the rules of the history, on plain values."""

from dataclasses import replace

import pytest

from sparknlp_embed import Settings, Tokenizer
from sparknlp_embed.config.releases import RetentionSettings
from sparknlp_embed.config.section import Shapes
from sparknlp_embed.release.decide import Wanted, decide, version_to_retry
from sparknlp_embed.store.history import Entry, ModelHistory, Quarantined
from sparknlp_embed.store.provenance import Fingerprint, MadeFrom


def files(contents):
    """A file for each letter. A capital is that file with other content."""
    return {c.lower(): Fingerprint(size=1, checksum=c, reading={}) for c in contents}


def wanted(contents, quarantined="", nightly=True, full=False, **sections):
    settings = Settings(**sections)
    shaping = settings.shaping(Shapes.CORPUS | Shapes.VECTORS)
    return Wanted(
        made_from=MadeFrom.of(files(contents), Tokenizer(settings.text), shaping),
        settings=shaping | settings.shaping(Shapes.GATE),
        files=files(contents),
        quarantined={
            name: Quarantined(file=name, fingerprint=fingerprint, version=2, reason="")
            for name, fingerprint in files(quarantined).items()
        },
        nightly=nightly,
        can_go_on=True,
        full=full,
    )


def history(*later):
    """Version 1 is current, and has the files a and b. The others are (state, contents)."""
    model = ModelHistory(current=1)
    for number, (state, contents) in enumerate([("published", "ab"), *later], 1):
        made = wanted(contents)
        model.add(number, Entry(state=state, made_from=made.made_from, settings=made.settings))
    return model


HELD, UNDONE = ("held_back", "abc"), ("rolled_back", "abc")


@pytest.mark.parametrize(
    ("later", "run", "action", "reason"),
    [
        ([], wanted("ab"), "nothing", "nothing is new"),
        ([], wanted("abc"), "warm_start", "the input changed"),
        ([], wanted("aB"), "warm_start", "the input changed"),
        ([], wanted("a"), "nothing", "nothing is new"),
        ([], wanted("a", nightly=False), "from_scratch", "the input changed"),
        ([], replace(wanted("a"), has_collapsed=True), "warm_start", "the input changed"),
        ([], replace(wanted("abc"), wordless={"c"}), "nothing", "nothing is new"),
        ([], wanted("abc", nightly=False), "from_scratch", "the input changed"),
        ([], wanted("ab", full=True), "from_scratch", "--full"),
        ([], wanted("ab", training={"window": 3}), "from_scratch", "training.window changed"),
        ([], wanted("ab", vocabulary={"min_count": 1}), "from_scratch", "vocabulary.min_count"),
        ([], wanted("ab", text={"lowercase": False}), "from_scratch", "the tokenizer changed"),
        ([], wanted("ab", training={"epochs": 9}), "nothing", "nothing is new"),
        ([], wanted("ab", training={"epochs": 9}, nightly=False), "from_scratch", "epochs"),
        ([], wanted("ab", training={"retries": 9}, nightly=False), "nothing", "nothing is new"),
        ([], wanted("ab", training={"window": 5}, nightly=False), "nothing", "nothing is new"),
        ([HELD], wanted("ab", quarantined="c"), "held_back", "in quarantine"),
        ([HELD], wanted("abc"), "held_back", "the same inputs and settings"),
        ([HELD], wanted("abc", gate={"min_cosine": 0}), "warm_start", "the input changed"),
        ([HELD], wanted("ab"), "nothing", "nothing is new"),
        ([HELD], wanted("abd", quarantined="c"), "warm_start", "the input changed"),
        ([("held_back", "aB")], wanted("a", quarantined="B"), "held_back", "in quarantine"),
        ([UNDONE], wanted("ab", quarantined="c"), "nothing", "nothing is new"),
        ([UNDONE], wanted("abc"), "nothing", "version 2, which was rolled back"),
        (
            [("rolled_back", "a")],
            wanted("a", nightly=False),
            "nothing",
            "version 2, which was rolled back",
        ),
        ([("candidate", "abc")], wanted("abc"), "warm_start", "the input changed"),
    ],
)
def test_a_run_is_decided_with_its_reason(later, run, action, reason):
    decision = decide(history(*later), run, files("ab"))
    assert decision.action == action and reason in decision.reason


def test_nothing_goes_on_from_no_version_a_damaged_one_or_an_import():
    imported = history()
    imported.versions[1] = Entry(state="published", made_from=MadeFrom(), imported=True)
    decisions = [
        decide(ModelHistory(), wanted("ab"), {}),
        decide(history(), wanted("ab"), files("ab"), damaged=True),
        decide(imported, wanted("ab"), {}),
    ]
    assert [(decision.action, decision.reason) for decision in decisions] == [
        ("from_scratch", "there is no version yet"),
        ("from_scratch", "version 1 is damaged"),
        ("from_scratch", "version 1 was imported"),
    ]


def test_only_the_last_held_back_version_is_retried_and_only_under_other_settings():
    other = wanted("ab", gate={"min_cosine": 0}).settings
    assert version_to_retry(history(HELD), wanted("ab").settings) is None
    assert version_to_retry(history(HELD, ("candidate", "a")), other) == 2
    assert version_to_retry(history(HELD, ("published", "a")), other) is None


def test_retention_counts_each_kind_apart_and_spares_the_last_trained_version():
    model = history(HELD, UNDONE, ("candidate", "a"), ("candidate", "b"))
    for number in 6, 7, 8:
        model.add(number, Entry(state="candidate", made_from=MadeFrom(), imported=True))
        model.publish(number, {})
    assert model.retire(RetentionSettings(versions=1, candidates=1)) == [6, 2, 3, 4]
    assert (model.current, model.previous, model.baseline) == (8, 7, 1)


def test_a_refused_version_stays_for_as_many_later_nights_as_a_published_one():
    model, retired = history(HELD, UNDONE, HELD), []
    model.versions[3].pinned = True
    for number in 5, 6, 7:
        model.add(number, Entry(state="candidate", made_from=MadeFrom()))
        model.publish(number, {})
        retired.append(model.retire(RetentionSettings(versions=3)))
    assert retired == [[], [], [1, 2, 4]]
