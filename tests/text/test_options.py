"""The tokenizer's optional steps."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer
from sparknlp_embed.errors import InputError

ALL = ["urls", "emails", "numbers"]


@pytest.mark.parametrize(
    ("settings", "text", "words"),
    [
        ({}, "我们在北京大学学习", "我们 在 北京 大学 学习"),
        ({}, "今日は天気がいい。iPhone手机", "今日 は 天気 が いい iphone 手机"),
        ({}, "ฉันชอบดื่มน้ำและทำงาน", "ฉัน ชอบ ดื่ม น้ำ และ ทำงาน"),
        ({"normalization": "nfc"}, "ﬁne e\u0301", "ﬁne é"),
        ({"strip_accents": True}, "École Άλφα नमस्ते 한국", "ecole αλφα नमस्ते 한국"),
        ({"strip_accents": True}, "iPhoneが 2024だ", "iphone が 2024 だ"),
        ({"punctuation": "keep"}, "Wait—don't! $5 🙂", "wait — don't ! $ 5 🙂"),
        ({"pretokenized": True}, "New_York <b> U.S. é.", "new_york <b> u.s. é."),
        ({"mask": ALL}, "See https://a.org/x?id=7, WWW.b.org", "see <url> <url>"),
        ({"mask": ALL}, "Jo.B+1@mail.example.org paid 1,200.50", "<email> paid <number>"),
        ({"mask": ["emails"]}, "<jo&#64;example.org> ｊｏ＠example.org 7", "<email> <email> 7"),
        ({"mask_patterns": r"id-\d{3}"}, "ID-123 id-４５６ id-7\u00ad89", "<masked> " * 3),
        ({"mask": ALL, "punctuation": "keep", "stemming": True}, "Dogs: 3!", "dog : <number> !"),
        ({"mask": ALL, "pretokenized": True}, "a.b 3", "a.b <number>"),
        (
            {"mask": ALL, "mask_patterns": ["acme", r"acme-[a-z]+", "case"]},
            "jo.smith@acme.com https://x.com/case/reset acme-secret",
            "<email> <url> <masked>",
        ),
        ({"mask_patterns": [r"\bИван\b", r"user: \w+"]}, "иван user: Müller", "<masked> " * 2),
        (
            {"mask_patterns": ["O’Brien", "（秘密）", "Jose\u0301"]},
            "O’Brien（秘密）José",
            "<masked> " * 3,
        ),
        ({"mask": ALL}, "我们jo@ex.org大学https://ex.com/a学习", "我们 <email> 大学 <url> 学习"),
        ({"mask": ALL}, "_https://ex.com/a_ jo<wbr>@<b>ex</b>.org", "<url> <email>"),
        ({"stop_words": ["new york", "is"]}, "new york is new", "new york new"),
        ({"stop_words": True, "lowercase": False}, "The Cat", "Cat"),
        ({"stop_words": "fr"}, "C’est l'école qu'il voit aujourd'hui", "école voit aujourd'hui"),
        ({"pretokenized": True}, "ﬁne don’t", "fine don't"),
        ({"stop_words": True}, "The computer isn’t on fire", "computer fire"),
        ({"stop_words": "German"}, "Der Hund und die Katze", "hund katze"),
        ({"stop_words": True, "language": "zh"}, "我们的大学", "大学"),
        ({"stop_words": ["Cat", "ÉTÉ"]}, "cat été dog", "dog"),
        ({"stemming": True}, "running ponies", "run poni"),
        ({"stemming": True, "stop_words": True}, "this was running", "run"),
        ({"stemming": True, "language": "russian"}, "книгами", "книг"),
        ({"lemmatization": True}, "The mice were running", "the mouse be run"),
        ({"lemmatization": True, "language": "de"}, "Häuser", "haus"),
    ],
)
def test_worked_examples(settings, text, words):
    tokenizer = Tokenizer(**settings)
    assert tokenizer.tokenize(text) == words.split()
    assert Tokenizer.from_json(tokenizer.to_json()).tokenize(text) == words.split()


def test_a_saved_tokenizer_keeps_the_stop_words_of_a_file_that_is_gone(tmp_path):
    path = tmp_path / "stop.txt"
    path.write_text("\ufeff# pets\r\nCat\r\n\r\ndog, fish\r\n", encoding="utf-8")
    saved = Tokenizer(stop_words=path).to_json()
    path.unlink()
    assert Tokenizer.from_json(saved).tokenize("pets cat dog fish") == ["pets"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mask_patterns": "a(b"}, "mask_patterns cannot hold"),
        ({"mask_patterns": "a*"}, "matches empty text"),
        ({"stop_words": "klingon"}, "neither a language nor"),
        ({"stemming": True, "language": "zh"}, "stemming is not available for chinese"),
        ({"lemmatization": True, "language": "th"}, "lemmatization is not available for thai"),
        ({"stemming": True, "lemmatization": True}, "Turn one off"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_at_once(settings, message):
    with pytest.raises(InputError, match=message):
        Tokenizer(**settings)


letters = st.sampled_from("abc")


@given(st.lists(st.lists(letters, max_size=9), max_size=5), st.sets(st.tuples(letters, letters)))
def test_phrases_are_joined_from_the_left_within_a_text(texts, pairs):
    def joined(words):
        if tuple(words[:2]) in pairs:
            return ["_".join(words[:2]), *joined(words[2:])]
        return words and [words[0], *joined(words[1:])]

    tokenizer = Tokenizer(phrase_list=sorted(map(" ".join, pairs)))
    assert tokenizer.encode(list(map(" ".join, texts))).to_lists() == list(map(joined, texts))
