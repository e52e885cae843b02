"""A value that must be unique under its parent can only be checked where the capture listed the other children."""

from builder import Capture


def seat(id_, user):
    return {"id": id_, "user": user}


def teams():
    return (
        Capture()
        .get("/teams", [{"id": id_, "name": name} for id_, name in ((31, "red"), (32, "blue"), (33, "green"))])
        .get("/teams/31/seats", [seat(1, "ash")])
        .get("/teams/32/seats", [seat(2, "elm")])
        .post("/teams/32/seats", {"user": "ash"}, seat(7, "ash"))
        .get("/teams/32/seats", [seat(2, "elm"), seat(7, "ash")])
        .post("/teams/31/seats", {"user": "oak"}, seat(8, "oak"))
        .get("/teams/31/seats", [seat(1, "ash"), seat(8, "oak")])
        .post("/teams/31/seats", {"user": "ash"}, {"detail": "This user already has a seat."}, 400)
    )


def test_the_outcome_is_a_guess_only_under_a_parent_that_was_never_listed():
    episode = teams().load().episode()
    assert episode.request("POST", "/teams/32/seats", {"user": "elm"}).status == 400
    assert "" not in episode.request("POST", "/teams/32/seats", {"user": "fir"}).uncertain
    assert "" in episode.request("POST", "/teams/33/seats", {"user": "fir"}).uncertain
