"""The report and the recording guide in real Chromium, which must be on PATH."""

import re
import shutil
import sys
import threading
from importlib import import_module
from pathlib import Path

import pytest
from interop import peers
from interop.notes_site import NotesSite
from report.samples import hostile_capture, mixed_capture

import statecast
from statecast.cli import main

ROOT = Path(__file__).parents[2]
CAPTURES = sorted((ROOT / "captures").glob("*.har"))
PLAYWRIGHT = "playwright==1.66.1"


@pytest.fixture(scope="module")
def library():
    """The folder that holds Playwright."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    folder = peers.BUILD / PLAYWRIGHT.replace("==", "-")
    if not (folder / "playwright").exists():
        peers.run(sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, PLAYWRIGHT)
    return folder


@pytest.fixture(scope="module")
def browser(library):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(library)
        with import_module("playwright.sync_api").sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def report(browser, tmp_path):
    """Opens a capture's report, and in the end fails if the page fetched, logged or alerted anything."""
    # Without its content policy, the page has only its escaping to rely on.
    page, events, file = browser.new_page(bypass_csp=True), [], tmp_path / "report.html"
    page.on("request", lambda request: request.url == file.as_uri() or events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))

    def open_report(capture):
        path = capture if isinstance(capture, Path) else capture.save(tmp_path / "app.har")
        assert main(["inspect", str(path), "--html", str(file)]) == 0
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert events == []


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


def test_captured_markup_is_shown_and_never_run(report):
    page = report(hostile_capture())
    assert "<script>alert(1)</script>" in page.inner_text("#contradictions .recorded")
    assert page.locator("script, img, #injected").count() == 0


def test_expected_stands_beside_recorded(report):
    page = report(mixed_capture())
    left, right = (page.locator(f"#contradictions .{side}").bounding_box() for side in ("expected", "recorded"))
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]


def test_the_checklist_can_be_ticked_and_its_links_unfold_the_write(report):
    page = report(mixed_capture())
    page.locator("#next label").first.click()
    assert page.locator("#next input:checked").count() == 1
    assert not page.is_visible("#tool-delete_notes_by_id")
    page.locator("#next").get_by_role("link", name="DELETE /api/notes/{id}").click()
    page.wait_for_selector("#tool-delete_notes_by_id", state="visible", timeout=5000)


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_the_page_fits_the_window_and_each_label_its_box(report, capture, width):
    page = report(capture)
    page.set_viewport_size({"width": width, "height": 800})
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".box").count() == len(statecast.load(capture).inspect()["entity_types"])
    spilling = """texts => texts.filter(text => {
        const [inner, outer] = [text, text.parentNode.querySelector("rect")].map(each => each.getBBox());
        return inner.x < outer.x || inner.x + inner.width > outer.x + outer.width;
    }).map(text => text.textContent)"""
    assert page.eval_on_selector_all(".box text", spilling) == []


@pytest.mark.parametrize("name", ["notes.har", "notes.zip"])
def test_the_guides_playwright_example_records_a_capture_whose_writes_are_all_served(library, tmp_path, name):
    guide = (ROOT / "docs/recording.md").read_text(encoding="utf-8")
    script = re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1].replace("notes.har", name)
    with NotesSite() as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        peers.run(sys.executable, "-c", script, site.url, cwd=tmp_path, env=peers.quiet_environment(PYTHONPATH=library))
        site.shutdown()

    episode = statecast.load(tmp_path / name).episode()
    assert episode.request("POST", "/api/notes", {"title": "Book a dentist"}).status == 201
    episode.request("PATCH", "/api/notes/1", {"title": "Market"})
    episode.request("DELETE", "/api/notes/2")
    titles = [note["title"] for note in episode.request("GET", "/api/notes").body]
    assert titles == ["Market", "Holiday plans", "Book a dentist"]
    assert episode.request("GET", "/api/notes/2").status == 404
