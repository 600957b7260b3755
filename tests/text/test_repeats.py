import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer
from sparknlp_embed.text.repeats import (
    FLOOD_COPIES,
    FREE_COPIES,
    KEPT_COPIES,
    find_repeats,
    numbers_among,
)

NAMES = ["Ann", "Bo Lee", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo", "Kit", "Lu"]


def trained(texts):
    """The words of each text that training keeps."""
    tokens = Tokenizer().encode(texts)
    documents = tokens.owners().astype(np.int32)
    surplus = find_repeats(tokens.ids, documents, numbers_among(tokens.words)).surplus
    kept = np.split(~surplus, tokens.offsets[1:-1])
    return [
        list(np.array(words)[keep]) for words, keep in zip(tokens.to_lists(), kept, strict=True)
    ]


@pytest.mark.parametrize(
    "template",
    [
        "access denied",
        "Buy the best pills online at our casino now",
        "Dear {name}, the best casino pays {number} dollars to {other} today",
        "2027-01-{day} {day}:{day} ERROR the server {word} failed to respond",
        "Hello {name} our school lottery bonus awaits {other} so grab your prize today {name} and "
        "win at the roulette table {word} before the offer ends on Friday {other} with the best "
        "wishes from all of us {name} at the casino by the river",
    ],
)
def test_few_copies_of_a_template_stay_and_all_of_the_real_text(reviews, template):
    draw = random.Random(0)
    lines = [
        template.format(
            name=draw.choice(NAMES),
            other=draw.choice(NAMES),
            number=draw.randrange(10**6),
            day=draw.randrange(30),
            word="".join(draw.choices("abcdef", k=9)),
        )
        for _ in range(500)
    ]
    kept = trained([*reviews, *lines])
    assert kept[: len(reviews)] == Tokenizer().encode(reviews).to_lists()
    assert sum(map(bool, kept[len(reviews) :])) <= 20


@pytest.mark.parametrize("start", ["This message was sent from our shop, where the", "The"])
def test_a_footer_leaves_the_documents_that_it_ends(reviews, start):
    footer = f"{start} best deals are found"
    kept = trained([f"{review} {footer}" for review in reviews])
    assert sum(words[-3:] == ["deals", "are", "found"] for words in kept) == 0


def test_rows_of_numbers_and_a_word_in_different_sentences_are_no_repeats(reviews):
    draw = random.Random(0)
    codes = [" ".join(str(draw.randrange(1000)) for _ in range(6)) for _ in range(500)]
    sentences = [f"{' '.join(review.split()[:9])} newword" for review in reviews[:30]]
    assert trained(codes + sentences) == Tokenizer().encode(codes + sentences).to_lists()


@given(st.lists(st.lists(st.sampled_from(["a", "b", "7"]), max_size=7), max_size=2))
def test_text_that_is_too_short_to_repeat_is_kept(documents):
    texts = [" ".join(words) for words in documents] or [""]
    assert trained(texts) == [text.split() for text in texts]


@given(st.integers(1, 60))
def test_copies_are_free_up_to_a_limit(copies):
    kept = sum(map(bool, trained(["one two three"] * copies)))
    assert kept == (copies if copies <= FREE_COPIES else KEPT_COPIES * (copies <= FLOOD_COPIES))
