import numpy as np
import pytest
from gensim.models import KeyedVectors

from sparknlp_embed import evaluate
from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.sets import Question, read_sets
from tests.corpora import write_lines


@pytest.mark.parametrize("cased", [False, True])
def test_scores_equal_gensims(tmp_path, cased):
    generator = np.random.default_rng(0)
    words = [f"w{n}" for n in range(12)] + [f"W{n}" for n in range(4) if cased]
    peer = KeyedVectors(3)
    peer.add_vectors(words, generator.normal(size=(len(words), 3)))
    peer.save_word2vec_format(vectors := tmp_path / "a.vec")
    questions = [[f"W{n}" for n in generator.choice(14, 4, replace=False)] for _ in range(400)]
    lines = list(map(" ".join, questions))
    analogies = write_lines(tmp_path / "q.txt", [": one", *lines[:150], ": two", *lines[150:]])
    pairs = {tuple(sorted(own[:2])): generator.random() for own in questions}
    pairs = write_lines(
        tmp_path / "p.tsv", [f"{a}\t{b}\t{score}" for (a, b), score in pairs.items()]
    )

    analogy, similarity = evaluate(vectors, [analogies, pairs])
    expected, sections = peer.evaluate_word_analogies(analogies)
    assert analogy["score"] == pytest.approx(expected) and expected > 0
    assert analogy["score_all"] == pytest.approx(
        peer.evaluate_word_analogies(analogies, dummy4unknown=True)[0]
    )
    for section in sections[:2]:
        own, known = (
            analogy["sections"][section["section"]],
            len(section["correct"] + section["incorrect"]),
        )
        assert (own["known"], own["score"]) == (
            known,
            pytest.approx(len(section["correct"]) / known),
        )
    _, spearman, unknown = peer.evaluate_word_pairs(pairs)
    assert (similarity["score"], similarity["coverage"]) == pytest.approx(
        (spearman[0], 1 - unknown / 100)
    )
    assert similarity["score_all"] == pytest.approx(
        peer.evaluate_word_pairs(pairs, dummy4unknown=True)[1][0]
    )


@pytest.mark.parametrize(
    "content",
    [
        "null nan 7.5\n007 cat 2\n",
        "# A comment\nWord 1\tWord 2\tHuman (mean)\nnull\tnan\t7.5\n\n007\tcat\t2\n",
        '\ufeffSimilar words from us\r\n;;\r\n"null";"nan";7,5\r\n007; cat ;2\r\n',
        "word1\tword2\tPOS\tSimLex999\tconc\nnull\tnan\tA\t7.5\t1\n007\tcat\tN\t2\t3\n",
        "i\tnull\tnan\t7.5\nt\t007\tcat\t2\n",
        "score,word1,word2,sd\n7.5,null,nan,0.2\n2,007,cat,0.1\n",
        "score,word1,word2,pos\n7.5,null,nan,N\n2,007,cat,N\n",
        "score,id,word1,word2\n7.5,1,null,nan\n2,2,007,cat\n",
        "7.5 null nan\n2 007 cat\n",
        "Score,Word A,Word B\n7.5,null,nan\n2,007,cat\n",
        "Our pairs, 2024\n\nnull,nan,7.5\n007,cat,2\n",
        "null nan 7,5\n007 cat 2,0\n",
        "n,first,second,score\n3,null,nan,7.5\n1,007,cat,2\n",
        ",first,second,score\n0,null,nan,7.5\n1,007,cat,2\n",
    ],
)
def test_the_ways_that_pairs_come(tmp_path, content):
    (tmp_path / "a").write_text(content, newline="")
    expected = [Question("", ("null", "nan"), 7.5), Question("", ("007", "cat"), 2)]
    assert read_sets(tmp_path / "a")[0].questions == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a b 1\nc d\ne f 2\n", "line 2: expected two words and a score"),
        (": s\na b c d\na b c\n", "line 3: expected four words"),
        ("a,b,NaN\nc,d,1\ne,f,2\n", "line 1: expected two words and a score"),
        ("w,x,score,sd\nc,d,1,2\ne,f,,2\ng,h,1,2\n", "line 3: expected two"),
        ("a b 1\nnew york city 7\nc d 1\n", "line 2: expected two"),
        (": s\na b c\na b c d\n", "line 2: expected four words"),
        ("a\tb\t7.x\nc\td\t1\ne\tf\t2\n", "line 1: expected two"),
        ("a\tb\tseven\nc\td\t1\ne\tf\t2\n", "line 1: expected two"),
        ("a b 7\nc\td\t1\ne\tf\t2\n", "line 1: expected two"),
        ("a b\nc d 1\ne f 2\n", "line 1: expected two"),
        ("a b c\na b c d\ne f g h\n", "line 1: expected four"),
        ("".join(f"{n},a,b\n" for n in range(40)), "has no score"),
        ("just words\n", "not an evaluation file"),
    ],
)
def test_a_bad_line_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_sets(write_lines(tmp_path / "a", [content]))


@pytest.mark.parametrize(
    "content",
    ["Four words of title\n: s\nw x y z\n", ",type,word1,word2,word3,target\n0,s,w,x,y,z\n"],
)
def test_the_ways_that_analogies_come(tmp_path, content):
    assert read_sets(write_lines(tmp_path / "a", [content]))[0].questions == [
        Question("s", tuple("wxyz"))
    ]
