from pathlib import Path

import pytest

from sparknlp_embed.config.loading import load_settings
from sparknlp_embed.config.manual import settings_table
from sparknlp_embed.errors import InputError

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("training.dimension", "training.dimensions"),
        ("train.epochs", "training.epochs"),
        ("min_count", "vocabulary.min_count"),
        ("training.min_count", "vocabulary.min_count"),
        ("Training.Workers", "training.workers"),
    ],
)
def test_an_unknown_key_suggests_the_nearest(typed, nearest):
    with pytest.raises(InputError, match=f'no setting "{typed}". The nearest is {nearest}'):
        load_settings(assignments=[f"{typed}=1"])


@pytest.mark.parametrize(
    "assignment",
    [
        "training.dimensions=0",
        "training.dimensions=ten",
        "training.sample=nan",
        "training.method=word2vec",
        "input.encoding=klingon",
        "input.encoding=base64",
    ],
)
def test_a_bad_value_is_named_with_its_setting(assignment):
    name, value = assignment.split("=")
    with pytest.raises(InputError, match=f"{name} cannot be '{value}'"):
        load_settings(assignments=[assignment])


@pytest.mark.parametrize(
    ("value", "columns"),
    [("007", ("007",)), ('["a,b", "c"]', ("a,b", "c")), ("[a, b]", ("a", "b")), ("a=b", ("a=b",))],
)
def test_column_names_stay_text(value, columns):
    assert load_settings(assignments=[f"input.text_column={value}"]).input.text_column == columns


def test_assignments_override_the_file(tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("\ufeff[training]\r\nwindow = 3\r\nseed = 4\r\n", encoding="utf-8")
    training = load_settings(config, ["training.seed=9"]).training
    assert (training.window, training.seed) == (3, 9)


def test_a_broken_or_missing_file_is_named(tmp_path):
    (tmp_path / "broken.toml").write_text("[training\n")
    for name in ("broken.toml", "missing.toml"):
        with pytest.raises(InputError, match=name):
            load_settings(tmp_path / name)


def test_earlier_choices_stay_until_overridden_or_emptied():
    earlier = {"training": {"window": 3, "epochs": 9, "seed": 1}}
    given = load_settings(assignments=["training.seed=2", "training.epochs="])
    training = given.over(earlier).training
    assert (training.window, training.epochs, training.seed) == (3, None, 2)


@pytest.mark.parametrize("config", sorted((ROOT / "conf").glob("*.toml")), ids=lambda p: p.name)
def test_the_example_files_are_valid(config):
    assert load_settings(config).chosen()


def test_the_manual_is_up_to_date():
    assert settings_table() in (ROOT / "docs" / "settings.md").read_text()
