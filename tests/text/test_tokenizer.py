import re
import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer
from sparknlp_embed.config.corpus import TextSettings

tokenizer = Tokenizer()
texts = st.text(st.characters(codec="utf-8") | st.sampled_from(" '’.<>&aBéİΣ\u0301\u00ad"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ПРИВЕТ Мир", "привет мир"),
        ("ÉCOLE", "école"),
        ("e\u0301cole", "école"),
        ("ΟΔΟΣ οδος", "οδος οδος"),
        ("İSTANBUL Straße", "istanbul straße"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("don't don’t 'quoted' dogs'", "don't don't quoted dogs"),
        ("null nan NA 007", "null nan na 007"),
        ("ﬁne Ｗｉｄｅ Windows™", "fine wide windows"),
        ("hy\u00adphen zero\u200bwidth no\u00a0break", "hyphen zero width no break"),
        ("well-known snake_case a—b «c»", "well known snake case a b c"),
        ("good.<br /><br />Bad &amp; dull", "good bad dull"),
        ("3 < 5 and 7 > 6", "3 5 and 7 6"),
        ("if a<b and c>d use vector<int>", "if a b and c d use vector int"),
        ('<a href="x y">caf&eacute;</a><!-- no --><script>no()</script>', "café"),
        ("it&#39;s ?a=1&copy=2", "it's a 1 copy 2"),
        ("", ""),
        ("?! © →", ""),
    ],
)
def test_worked_examples(text, words):
    assert tokenizer.tokenize(text) == words.split()


def test_case_and_markup_can_be_kept():
    plain = Tokenizer(TextSettings(lowercase=False, strip_html=False))
    assert plain.tokenize("École <b>US</b>") == ["École", "b", "US", "b"]


@given(st.text("abcXYZ019 '-_.,\t\n"))
def test_ascii_matches_a_plain_regular_expression(text):
    assert tokenizer.tokenize(text) == re.findall("[a-z0-9]+(?:'[a-z0-9]+)*", text.lower())


@given(st.lists(texts | st.none(), max_size=8), st.integers(0, 3))
def test_a_text_has_the_same_words_in_any_batch(batch, skipped):
    column = pa.array(batch, pa.large_string())[skipped:]
    alone = [tokenizer.tokenize(text or "") for text in batch[skipped:]]
    assert tokenizer.encode(column).to_lists() == alone


@given(texts)
def test_a_word_is_its_own_only_token(text):
    for word in tokenizer.tokenize(text):
        assert tokenizer.tokenize(word) == [word]
        assert word.split() == [word]


@given(texts)
def test_composed_and_decomposed_text_give_the_same_words(text):
    composed, decomposed = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    plain = Tokenizer(TextSettings(strip_html=False))
    assert plain.tokenize(composed) == plain.tokenize(decomposed)
