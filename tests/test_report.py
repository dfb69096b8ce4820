"""The report, in headless Chromium."""

import base64
import io
import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import reefsynth
from helpers import cli, kept

HOSTILE = '</script><img src=x onerror="document.title=1"> {{ 7 * 7 }} &amp; é'


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_context(offline=True).new_page()


def test_the_page_works_offline_and_descriptions_stay_text(survey, tmp_path, page):
    root = Path(shutil.copytree(survey.root, tmp_path / "<b>survey"))
    spec = root / survey.frames.spec[0]
    spec.write_text(json.dumps(json.loads(spec.read_text()) | {"description": HOSTILE}))
    events = []
    page.on("request", lambda request: events.append(request.url[:5]))
    for trouble in ("pageerror", "console"):
        page.on(trouble, lambda event: events.append(str(event)))
    page.goto(Path(cli("report", root, cwd=tmp_path).stdout.strip()).as_uri())

    assert page.inner_text("h1") == "<b>survey" and page.locator("article h3").first.text_content() == HOSTILE
    assert "oyster_bed(count=2500" in page.locator("article pre").first.inner_text()
    assert f"with {len(kept(survey).annotations):,} labels" in page.inner_text("#summary")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert (page.locator("article img").count(), page.locator(".plots img").count()) == (3, 6)
    cells = [int(text.replace(",", "")) for text in page.locator("td:not(:first-child)").all_inner_texts()]
    assert sum(cells) == len(survey.annotations)

    cards = page.locator("#gallery .grid figure:visible")
    assert cards.count() == 12
    page.select_option("[name=kinds]", "rock")
    assert cards.count() == 4 and cards.first.locator("rect").count() == len(kept(survey)[4].labels)
    page.select_option("[name=split]", "test")
    assert cards.count() == 0
    page.select_option("[name=kinds]", "")
    page.uncheck("#masks")
    assert cards.count() == 4 and not page.locator(".masks:visible").count()
    cards.first.locator("button").click()
    assert page.locator("dialog img:visible").count() == 1

    page.evaluate("document.querySelector('video').play()")
    assert page.evaluate("(({videoWidth, duration}) => [videoWidth, duration])(document.querySelector('video'))") == [
        480,
        6,
    ]
    with av.open(io.BytesIO(base64.b64decode(page.get_attribute("video", "src").partition(",")[2]))) as video:
        shown = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode()]
    assert max(np.abs(frame - sample.image).mean() for frame, sample in zip(shown, survey, strict=True)) < 6
    assert set(events) <= {"file:", "data:"}


def test_a_part_with_no_labels_has_a_report_and_no_other_file_is_overwritten(survey, tmp_path):
    assert "with 0 labels" in reefsynth.report(survey, tmp_path, "split=test").read_text(encoding="utf-8")
    with pytest.raises(reefsynth.ReefsynthError, match="a file that ends in"):
        reefsynth.report(survey, tmp_path / "notes.txt")
