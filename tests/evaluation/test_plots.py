from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from sparknlp_embed import Tokenizer, Vectors, plot
from sparknlp_embed.errors import InputError
from sparknlp_embed.evaluation.plots import draw


@pytest.mark.parametrize("kind", ["pca", "tsne", "cloud"])
def test_labels_neither_overlap_nor_leave_the_picture(trained_store, kind):
    figure, labelled = draw(Vectors.load(trained_store), np.arange(120), kind)
    boxes = [label.get_window_extent() for label in figure.axes[0].texts]
    assert len(boxes) == labelled > 110
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_words_stay_text_and_any_number_of_them_can_be_drawn(tmp_path):
    words = ["$a^b$", "</text><b>x", "the"]
    vectors = Vectors(words, np.eye(3, dtype=np.float32), Tokenizer())
    plot(vectors, tmp_path / "a.svg", "tsne")
    texts = ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}text")
    assert [text.text for text in texts] == words[:2]
    assert plot(vectors, tmp_path / "a.png", words=["The"])["labelled"] == 1
    assert Image.open(tmp_path / "a.png").size == (1600, 1100)
    with pytest.raises(InputError, match=r"\.png or \.svg"):
        plot(vectors, tmp_path / "a.jpg")
