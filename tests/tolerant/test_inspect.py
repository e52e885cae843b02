"""`inspect` opens with an estimate and what is most worth recording, and then names each guess with its records."""

import pytest
from tolerant.garden import FERN, IVY, garden, plant

from statecast.cli import main

TITLES = ["moss", "rose", "yew", "sage", "dill", "reed"]


def sowing(*lots):
    """The creates are records 3, 5, 7 and so on."""
    capture = garden(FERN | {"lot": lots[0]}, IVY | {"lot": lots[1]})
    for id_, (title, lot) in enumerate(zip(TITLES, lots[2:], strict=False), 3):
        made = plant(id_, title, lot=lot)
        capture.post("/plants", {"title": title}, made).get(f"/plants/{id_}", made)
    return capture


def careless():
    capture = sowing(7, 3, 11, 5, 2).delete("/plants/1").delete("/plants/2").put("/plants/3", {"title": "oak"})
    return capture.post("/plants/4/water", {"litres": 2})


def test_a_capture_that_is_explained_in_full_is_estimated_so_and_needs_no_advice():
    report = sowing(*[0] * 6).load().inspect()
    assert (report["estimate"]["usable"], report["estimate"]["calls"], report["advice"]) == (1, 8, [])


def test_the_estimate_counts_a_withheld_write_as_declined():
    estimate = careless().load().inspect()["estimate"]
    assert (estimate["calls"], estimate["usable"], estimate["declined"]) == (10, 0.6, 0.4)


def test_the_estimate_gives_no_credit_for_a_call_that_only_its_own_record_explains():
    capture = garden()
    for tab, listed in (("sun", [FERN]), ("shade", [IVY]), ("wet", [])):
        capture.get(f"/plants?tab={tab}", listed)
    estimate = capture.post("/plants", {"title": "moss"}, plant(3, "moss")).load().inspect()["estimate"]
    assert (estimate["calls"], estimate["usable"], estimate["declined"]) == (4, 0.25, 0.75)


def test_the_estimate_tells_how_many_calls_could_not_be_left_out():
    assert sowing(0, 0, 0).load().inspect()["estimate"]["not_left_out"] == 1


def test_the_advice_is_for_the_three_tools_that_lose_most():
    advice = careless().load().inspect()["advice"]
    assert [each["tool"] for each in advice] == ["delete_plants_by_id", "put_plants_by_id", "post_plants_water"]
    assert all("withheld" in each["text"] for each in advice)


def test_a_guessed_field_is_listed_with_the_records_that_no_rule_fits():
    report = sowing(7, 3, 11, 5, 2).load().inspect()
    ((guess,),) = (write["uncertain"] for write in report["writes"])
    assert (guess["type"], guess["field"]) == ("/plants", "/lot")
    assert guess["record_ordinals"] and set(guess["record_ordinals"]) <= {3, 5, 7}
    assert "can only guess /lot" in report["advice"][0]["text"]


@pytest.mark.parametrize("output", ["table", "page"])
def test_the_estimate_comes_first_then_the_advice_then_the_guesses(output, tmp_path, capsys):
    page = tmp_path / "report.html"
    main(["inspect", str(careless().save(tmp_path / "garden.har")), "--html", str(page)])
    text = capsys.readouterr().out if output == "table" else page.read_text(encoding="utf-8")
    assert text.index("60%") < text.index("It is withheld") < text.index("/lot")
