"""The report, in a real browser."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from sparknlp_embed import Settings, Vectors, evaluate, report, train, train_classifier
from sparknlp_embed.errors import HeldBackError
from tests.corpora import (
    labelled_rows,
    phrase_lines,
    shop_sessions,
    write_lines,
    write_rows,
    write_sessions,
)

HOSTILE = "</script><b>x"


@pytest.fixture(scope="module")
def store(spark, tmp_path_factory):
    """Two versions. The hostile text is a new word, and the path of a file with a bad row."""
    folder = tmp_path_factory.mktemp("report")
    pairs = write_lines(folder / "<b>x.txt", ["t1w1 t1w2 9", "t1w1 t2w2 1", "t1w1 absent 2"])
    settings = Settings(
        text={"pretokenized": True},
        training={"method": "svd", "dimensions": 40},
        gate={"evaluation_files": [pairs]},
    )
    write_lines(folder / "in" / "a.txt", phrase_lines(4000, topics=40))
    train(folder / "<b>x", folder / "in", settings, spark=spark)
    lines = [line.replace("t1w1 ", f"{HOSTILE} ") for line in phrase_lines(1500, 1, topics=2)]
    with write_lines(folder / "in" / f"{HOSTILE}.txt", lines).open("ab") as file:
        file.write(b"\xff\n")
    train(folder / "<b>x", settings=Settings(gate={"enabled": False}), spark=spark)
    return folder / "<b>x"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("REQUIRE_ALL") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a report. Afterwards the console must be clean, and nothing else fetched."""
    problems = []

    def visit(source, width=1280, **options):
        page, address = (
            browser.new_page(viewport={"width": width, "height": 800}, **options),
            Path(source if str(source).endswith(".html") else report(source)["report"]).as_uri(),
        )
        page.on("console", problems.append)
        page.on("pageerror", problems.append)
        page.on(
            "request", lambda request: request.is_navigation_request() or problems.append(request)
        )
        page.goto(address)
        return page

    yield visit
    assert problems == []


def test_search_lists_the_neighbours_and_users_text_stays_text(store, visit):
    page = visit(store)
    expect(page.locator("h2").first).to_have_text("Map of the 1,000 commonest words")
    page.fill("#search", "script")
    page.press("#search", "Enter")
    expect(page.locator("#caption")).to_contain_text(f"Nearest to “{HOSTILE}”")
    expected = [word for word, _ in Vectors.load(store).most_similar(HOSTILE)]
    expect(page.locator("#results span")).to_have_text(expected)
    page.fill("#search", "<b>nothing")
    expect(page.locator("#caption")).to_have_text("“<b>nothing” is not in the vocabulary.")
    expect(page.locator("#rejected")).to_contain_text(f"{HOSTILE}.txt")
    expect(page.locator(".words").last).to_have_text(HOSTILE)
    expect(page.locator("#scores")).to_contain_text(re.compile(r"<b>x.txt\s+1.000\s+\S+\s+67%"))
    assert page.locator("b").count() == 0


def test_the_map_zooms_and_answers_the_pointer(store, visit):
    page = visit(store)
    picture = "document.querySelector('canvas').toDataURL()"
    whole = page.evaluate(picture)
    page.click("#zoom-in")
    assert page.evaluate(picture) != whole
    page.click("#reset")
    assert page.evaluate(picture) == whole
    page.fill("#search", "T0W3")
    page.press("#search", "Enter")  # which brings it to the middle
    page.hover("#map")
    expect(page.locator("#hover")).to_contain_text("t0w3: t0w")
    before = page.evaluate(picture)
    page.mouse.wheel(0, -100)
    page.wait_for_function(f"before => {picture} !== before", arg=before)


def test_search_tells_a_rare_word_from_a_typo_and_leaves_the_view(store, visit):
    page, rare = visit(store), Vectors.load(store).words[-1]
    page.type("#search", "t1w2")
    expect(page.locator("#caption")).to_contain_text("Nearest to “t1w2”")
    page.fill("#search", rare.upper())
    expect(page.locator("#caption")).to_contain_text(f"sparknlp-embed similar STORE {rare}")
    page.fill("#search", "t1ww2")
    expect(page.locator("#caption")).to_have_text(
        "“t1ww2” is not in the vocabulary. Near spellings:"
    )
    expect(page.locator("#results")).to_contain_text("t1w2")
    assert page.evaluate("view") == {"x": 0.5, "y": 0.5, "zoom": 1}


def test_the_middle_of_every_label_is_that_word(store, visit):
    page = visit(store)
    middle = "({ offsetX: (own.left + own.right) / 2, offsetY: own.middle })"
    found = page.evaluate(f"labels.map((own) => [own.number, wordAt{middle}])")
    assert len(found) > 50 and all(meant == clicked for meant, clicked in found)
    word, place = page.evaluate(f"labels.slice(-1).map((own) => [words[own.number], {middle}])[0]")
    page.click("#map", position={"x": place["offsetX"], "y": place["offsetY"]})
    expect(page.locator("#caption")).to_contain_text(f"Nearest to “{word}”")


def test_the_keyboard_and_fingers_move_the_map(store, visit):
    page = visit(store, width=360, has_touch=True)
    page.fill("#search", "t1w2")
    expect(page.locator("#results li").last).to_be_in_viewport()
    for key in "+", "ArrowRight":
        page.press("#map", key)
    by_keys = page.evaluate("view")
    assert by_keys["zoom"] > 1 and by_keys["x"] > 0.5
    page.locator("#map").scroll_into_view_if_needed()
    box, protocol = page.locator("#map").bounding_box(), page.context.new_cdp_session(page)

    def gesture(*moments):
        kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
        for kind, fingers in zip(kinds, [*moments, []], strict=True):
            points = [
                {"x": box["x"] + x, "y": box["y"] + y, "id": n} for n, (x, y) in enumerate(fingers)
            ]
            protocol.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    gesture([(100, 200)], [(100, 170)], [(100, 140)])
    page.wait_for_function("() => view.y > 0.55")
    gesture([(120, 200), (160, 200)], [(100, 200), (180, 200)], [(80, 200), (200, 200)])
    page.wait_for_function(f"() => view.zoom > {2 * by_keys['zoom']}")


def test_the_top_says_what_the_gate_found_also_for_a_held_back_version(
    spark, store, tmp_path, visit
):
    expect(visit(f"{store}@1").locator("header")).to_contain_text("It passed the gate.")
    expect(visit(store).locator("header")).to_contain_text("The gate was off.")
    for lines in 1000, 100:
        file = write_lines(tmp_path / "a.txt", phrase_lines(1000)[:lines])
        with suppress(HeldBackError):
            train(
                tmp_path / "s",
                file,
                Settings(training={"method": "svd", "dimensions": 8, "subwords": False}),
                spark=spark,
            )
    page = visit(f"{tmp_path}/s@2")
    expect(page.locator("header")).to_contain_text("It failed the gate: corpus_size")
    page.click("#gate-result a")
    expect(page.locator("#gate .failed").first).to_be_in_viewport()
    page.fill("#search", "t1w2")
    expect(page.locator("#results li")).to_have_count(10)


def test_a_phone_needs_no_sideways_scrolling(store, trained_store, visit):
    for source in store, trained_store:
        page = visit(source, width=360)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".chart circle").count() == 30


def test_a_classifiers_report_keeps_labels_as_text_and_masked_words_out(spark, tmp_path, visit):
    rows = labelled_rows(90, labels=['"><b>x', HOSTILE, "plain"])
    rows += [row | {"label": "noise"} for row in rows[::5]]
    rows = [row | {"text": f"{row['text']} me@example.org"} for row in rows]
    settings = Settings(text={"mask": "emails", "pretokenized": True})
    told = train_classifier(
        tmp_path / "store", write_rows(tmp_path / "a.jsonl", rows), settings, spark=spark
    )
    page = visit(told["report"], width=360)
    expect(page.locator("#scores")).to_contain_text(f"{told['validation']['accuracy']:.3f}")
    expect(page.locator("#confusion thead")).to_contain_text(HOSTILE)
    expect(page.locator("#classes tr", has_text=HOSTILE).locator("li").first).to_contain_text(
        "class1"
    )
    assert page.locator("#mistakes li").count() and "example.org" not in page.content()
    assert (page.locator("b").count(), page.locator(".chart").first.locator("circle").count()) == (
        0,
        3,
    )
    weakest = page.locator("#classes tr").nth(1)
    expect(weakest.locator("th")).to_have_text("noise")
    expect(weakest.locator(".taken")).to_contain_text("(1)")
    expect(page.locator("header")).to_contain_text("from before the refit")
    expect(page.locator("#thresholds tr").nth(1)).to_contain_text("100.0%")
    for link in page.locator("nav a").all():
        link.click()
        expect(page.locator(link.get_attribute("href"))).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_report_on_sessions_has_the_next_item_beside_its_baselines(spark, tmp_path, visit):
    file = write_sessions(tmp_path / "a.jsonl", shop_sessions(4000))
    settings = Settings(training={"dimensions": 32, "epochs": 10}, neighbours={"top": 5})
    train(tmp_path / "store", file, settings, spark=spark)
    page = visit(tmp_path / "store")
    rows = [
        f"{r['ranking']}{r['hit_rate']:.3f}{r['ndcg']:.3f}" for r in evaluate(tmp_path / "store")
    ]
    expect(page.locator("#next-items tr:has(td)")).to_have_text(rows)
    expect(page.locator("#neighbours dd")).to_have_text(["200", "5", "next item", "exact"])
