import html
import re
from pathlib import Path

import pytest
from builder import Capture
from report.samples import MARKUP, hostile_capture, mixed_capture

import statecast
from statecast.report.page import render_page

CAPTURES = sorted((Path(__file__).parents[2] / "captures").glob("*.har"))


def page_of(environment):
    return render_page(environment.inspect(), environment.capture)


def words_in(page, element_id):
    """The text of the element, which must hold none of its own kind."""
    inner = re.search(rf'<(\w+) id="{element_id}".*?>(.*?)</\1>', page, re.DOTALL)[2]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", inner)).split())


@pytest.fixture(scope="module")
def page():
    return page_of(mixed_capture().load())


def test_coverage_counts_served_writes_stateful_reads_and_mismatches(page):
    assert words_in(page, "coverage") == (
        "1 of 3 writes are served 2 of 2 reads answer from the state "
        "2 entities of 1 type at the start 1 recorded read differs from the model"
    )


def test_a_served_write_shows_its_rules_and_the_reads_that_confirmed_it(page):
    words, rules = words_in(page, "tool-post_notes"), mixed_capture().plan("post_notes").rules
    assert "Confirmed by #4 GET /api/notes/3 200 #5 GET /api/notes 200" in words
    assert [f"{row['field']} {row['rule']}" in words for row in rules] == [True, True]


def test_a_contradiction_stands_as_expected_beside_recorded(page):
    sides = 'at /title Expected by the model "Errands" Recorded from the application "Kept by the server"'
    assert sides in words_in(page, "contradictions")
    assert sides in words_in(page, "tool-patch_notes_by_id")


def test_a_member_that_one_side_lacks_is_not_shown_as_null():
    environment = mixed_capture().load()
    inspection = environment.inspect()
    del inspection["mismatches"][0]["expected"]
    inspection["mismatches"][0]["recorded"] = None
    words = words_in(render_page(inspection, environment.capture), "contradictions")
    assert "Expected by the model nothing there Recorded from the application null" in words


def test_the_checklist_has_the_withheld_writes_alone(page):
    words = words_in(page, "next")
    assert f"{mixed_capture().plan('delete_notes_by_id').hint} DELETE /api/notes/{{id}}" in words
    assert "PATCH /api/notes/{id}" in words
    assert "POST /api/notes" not in words


def test_a_capture_without_entities_or_writes_says_what_to_record():
    page = page_of(Capture().get("/status", {"up": True}).load())
    assert "No entity type was found" in words_in(page, "types")
    assert "holds no write" in words_in(page, "next")


def test_captured_markup_stays_text_and_control_characters_are_spelled_out():
    page = page_of(hostile_capture().load())
    assert not re.search(r"<(img|script|b id)", page)
    assert MARKUP.partition('"')[0] in words_in(page, "contradictions")
    assert r"\u202e" in page
    assert page.replace("\n", "").isprintable()


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_every_link_leads_to_one_place_in_the_page(capture):
    page = page_of(statecast.load(capture))
    places, links = re.findall(r' id="([^"]*)"', page), re.findall(r' (?:href|src)="([^"]*)"', page)
    assert len(places) == len(set(places))
    assert len(links) > 20
    assert set(links) <= {f"#{place}" for place in places}
