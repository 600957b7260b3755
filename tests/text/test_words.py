"""Words in users' languages, emoji, kept words, and the limits on tokens and masks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer
from sparknlp_embed.errors import InputError
from sparknlp_embed.text import long_texts, masks, tokenizer

SCOTLAND = "🏴" + "".join(chr(0xE0000 + ord(letter)) for letter in "gbsct\x7f")
EMAILS = {"mask": ["emails"]}


@pytest.mark.parametrize(
    ("settings", "text", "words"),
    [
        ({"language": "tr"}, "ILIK ılık Ilık KIR kir İzmir", "ılık ılık ılık kır kir izmir"),
        ({"language": "az"}, "QIZ İL", "qız il"),
        ({"language": "tr", "stop_words": True, "stemming": True}, "NASIL KITAPLAR", "kıtap"),
        ({"language": "de", "lemmatization": True}, "Schulen Reisen Fragen", "schule reise frage"),
        ({"language": "de", "lemmatization": True, "strip_accents": True}, "Häuser", "haus"),
        ({"language": "de", "lemmatization": True, "stop_words": True}, "FÜR Schulen", "schule"),
        ({"language": "de", "lemmatization": True}, "HÄUSER SCHULEN", "haus schule"),
        ({"lemmatization": True}, "Us MICE", "we mouse"),
        ({"language": "tr", "keep_words": ["wiki.io"]}, "WIKI.IO ILIK", "wiki.io ılık"),
        ({}, "C++을 C#은 Ⓜ️", "c++ 을 c# 은 Ⓜ️"),
        ({"strip_accents": True}, "мой мои Їжак ўсё за́мок", "мой мои їжак ўсе замок"),
        ({"strip_accents": True, "language": "es"}, "AÑO ano más", "año ano mas"),
        ({"strip_accents": True, "language": "vi"}, "tấm", "tâm"),
        ({"strip_accents": True}, "año Malmö", "ano malmo"),
        ({"stop_words": "ru"}, "ещё еще дом", "дом"),
        ({}, "my order😍 my order 😡😡", "my order 😍 my order 😡 😡"),
        ({}, f"👍🏽👩‍💻🇧🇷🇩🇪{SCOTLAND}1️⃣#️⃣*️⃣", f"👍🏽 👩‍💻 🇧🇷 🇩🇪 {SCOTLAND} 1️⃣ #️⃣ *️⃣"),
        ({}, "❤ ❤️ 🏳️‍🌈 ‼️ ‼ Acme® ℹ️", "❤️ ❤️ 🏳️‍🌈 ‼️ acme ℹ️"),
        ({"pretokenized": True}, "👩‍💻 5½ 10²", "👩‍💻 5½ 10²"),
        ({}, "C++, C#, C. (c++11) C++/CLI abc++ #c c+d", "c++ c# c c++ 11 c++ cli abc c c d"),
        ({"punctuation": "keep"}, "C++, a_b 3.5", "c++ , a _ b 3 . 5"),
        ({"keep_words": [".NET", "node.js"]}, ".net Node.JS. asp.net", ".net node.js asp net"),
        ({"keep_words": ["node.js"], "stemming": True}, "node.js nodes", "node.js node"),
        ({"keep_words": ["北京大学"]}, "在北京大学学习", "在 北京大学 学习"),
        ({}, 'דו״ח ג׳ירפה "צה"ל" col·legi', 'דו״ח ג׳ירפה צה"ל col·legi'),
        ({}, "don´t don`t `code`", "don't don't code"),
        ({}, "5½ 10² 10²³ ①② m² H₂O", "5 1 2 10 2 10 23 1 2 m2 h2o"),
        ({}, "\x1b[32mmy card\x1b[0m \x1b[1;31mr\x1b[Ked\x1b(B", "my card red"),
        ({}, "\x1b]8;;http://a.org\x1b\\link\x1b]8;;\x07\x1b[2Jnext", "link next"),
        (EMAILS, "to=jo%40example.org jo%2540example%2Eorg 5%20off", "to <email> <email> 5 20off"),
        (EMAILS, "jo\u200bhn.doe@exam\u200bple.org a\u200bb", "<email> a b"),
        (EMAILS, "\x1b[1mjo\x1b[0m@example.org", "<email>"),
        ({"mask": ["urls"]}, "go https%3A%2F%2Fa.org%2Fjo now", "go <url> now"),
        ({"mask_patterns": r"case-\d+"}, "case%2D12 ca\u200bse-3", "<masked> <masked>"),
    ],
)
def test_worked_examples(settings, text, words):
    saved = Tokenizer(**settings).to_json()
    assert Tokenizer.from_json(saved).tokenize(text) == words.split()


def test_stop_words_are_the_same_without_sparks_jars(monkeypatch, tmp_path):
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    assert len(Tokenizer(stop_words=True).stop_list) == 181


def test_a_kept_word_is_one_word():
    with pytest.raises(InputError, match="keep_words cannot hold 'new york'"):
        Tokenizer(keep_words=["new york"])


def test_a_mask_that_would_never_end_is_named(monkeypatch):
    monkeypatch.setattr(masks, "_SECONDS", 0.05)
    with pytest.raises(InputError, match=r"the mask \(\\d\|\\d\\d\)\+\[a-z\] takes too long"):
        Tokenizer(mask_patterns=r"(\d|\d\d)+[a-z]").tokenize("1" * 60)


def test_a_token_may_have_a_thousand_characters():
    found = Tokenizer().encode([f"a {'é' * 1000} {'é' * 1001} b", ["x" * 1001, "c"]])
    assert found.to_lists() == [["a", "é" * 1000, "b"], ["c"]] and len(found.words) == 4


@given(st.lists(st.lists(st.text(st.characters(codec="utf-8")) | st.integers()) | st.just("A-b")))
def test_the_elements_of_a_list_are_tokens_as_they_stand(texts):
    expected = [
        ["a", "b"] if text == "A-b" else [str(element) for element in text if element != ""]
        for text in texts
    ]
    assert Tokenizer(stemming=True).encode(texts).to_lists() == expected


def test_only_masks_and_stop_words_reach_into_a_list():
    careful = Tokenizer(stop_words=["PAD"], **EMAILS)
    assert careful.tokenize(["pad", "To: jo@a.org", "ﬁ-X", None]) == ["<email>", "ﬁ-X"]
    assert careful.tokenize(np.array([7, 2**53 + 1])) == ["7", "9007199254740993"]
    with pytest.raises(InputError, match=r"a string or an integer, but got 0\.5"):
        careful.tokenize([0.5])


PASSAGES = ["new york ", "card 12 ", "<a b='c d'>", "éé ", "x\n", "北京。"]


@given(st.lists(st.sampled_from(PASSAGES), min_size=150, max_size=300).map("".join))
def test_a_long_text_has_the_same_words_in_pieces(monkeypatch, text):
    whole = Tokenizer(phrase_list=["new york"], mask_patterns=r"card \d+")
    expected = whole.encode(["a", text, "b"]).to_lists()
    with monkeypatch.context() as patch:
        patch.setattr(tokenizer, "LONG_TEXT", 100)
        patch.setattr(long_texts, "_PIECE", 240)
        patch.setattr(long_texts, "_CONTEXT", 40)
        assert whole.encode(["a", text, "b"]).to_lists() == expected
