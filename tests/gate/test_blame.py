"""A value that moves by no rule is a guess after the writes that are blamed for it, and certain until then."""

import pytest
from builder import Capture
from tolerant.garden import ask, bed, certain, plant, shown, started

WRITES = {
    "own": ("PATCH", "/beds/71", {"name": "far"}),
    "neighbour": ("PATCH", "/plants/1", {"title": "sage"}),
    "distant": ("PATCH", "/tools/5", {"name": "fork"}),
    "also distant": ("PUT", "/tools/6", {"name": "spade"}),
}


class Story(Capture):
    """A bed, whose `mood` no call sets, with a plant in it and a tool that has nothing to do with either."""

    def __init__(self):
        super().__init__()
        self.names = (f"{word} one" for word in ("red", "tall", "old", "wet", "big", "new", "dry", "low", "shy"))
        self.north, self.written = bed(71, "north", mood="calm"), set()
        shown("/beds", self.north, bed(72, "south", mood="wild"), capture=self)
        shown("/plants", plant(1, "fern", bed_id=71), plant(2, "ivy", bed_id=72), capture=self)
        shown("/tools", {"id": 5, "name": "rake"}, {"id": 6, "name": "hoe"}, capture=self)

    def write(self, *kinds):
        self.written.update(kinds)
        for kind in kinds:
            name = next(self.names)
            if kind == "own":
                self.north = self.north | {"name": name}
                self.patch("/beds/71", {"name": name}, {"id": 71, "name": name})
            elif kind == "neighbour":
                self.patch("/plants/1", {"title": name}, plant(1, name, bed_id=71))
            else:
                method, url, _ = WRITES[kind]
                self.add(method, url, {"name": name}, {"id": int(url[-1]), "name": name})
        return self

    def look(self, mood=None):
        self.north = self.north | ({"mood": mood} if mood else {})
        return self.get("/beds/71", self.north)

    def blamed(self):
        """The writes after which the mood is a guess."""
        environment, found = self.load(), []
        assert certain(environment.episode().request("GET", "/beds/71"))
        for kind in (kind for kind in WRITES if kind in self.written):
            episode = environment.episode()
            episode.request(*WRITES[kind])
            found += [kind] * ("/mood" in episode.request("GET", "/beds/71").uncertain)
        return found


@pytest.mark.parametrize(
    ("writes", "blamed"),
    [
        (["distant"], ["distant"]),
        (["distant", "neighbour"], ["neighbour"]),
        (["own", "distant", "neighbour"], ["own"]),
    ],
    ids=str,
)
def test_the_nearest_write_is_blamed(writes, blamed):
    assert Story().write(*writes).look("grim").blamed() == blamed


def test_a_write_after_which_the_value_once_stood_still_is_spared():
    assert Story().write("distant").look().write("distant", "also distant").look("grim").blamed() == ["also distant"]


def test_a_near_write_is_not_spared_for_the_sake_of_a_distant_one():
    story = Story().write("neighbour").look().write("neighbour", "distant").look("grim")
    assert story.blamed() == ["neighbour", "distant"]


def test_a_write_that_was_spared_is_blamed_when_no_other_ran():
    assert Story().write("distant").look().write("distant").look("grim").blamed() == ["distant"]


def test_the_first_sight_of_an_entity_spares_no_write():
    story = Story().write("distant").get("/beds/9", bed(9, "old", mood="mild"))
    assert story.write("also distant").look("grim").blamed() == ["distant", "also distant"]


def test_a_new_entity_spares_the_writes_that_left_it_as_it_was_made():
    story = Story().post("/beds", {"name": "east"}, {"id": 73}).write("distant")
    story.get("/beds/73", bed(73, "east", mood="calm")).write("also distant").look("grim")
    assert story.blamed() == ["also distant"]


def test_a_value_that_moves_back_has_moved_again():
    story = Story().write("distant").look("grim").write("also distant").look("calm")
    assert story.blamed() == ["distant", "also distant"]


def test_a_value_that_moves_with_no_write_since_it_was_shown_is_a_guess_from_the_start():
    story = Story().patch("/beds/71", {"name": "far"}, bed(71, "far", mood="calm"))
    assert ask(story.get("/beds/71", bed(71, "far", mood="grim")), "GET", "/beds/72").uncertain == ["/mood"]


def test_a_login_explains_no_move():
    story = (
        Story().write("neighbour").post("/login", {"user": "ann", "password": "hunter2"}, {"token": "9f2c41d7"}, 200)
    )
    assert story.look("grim").blamed() == ["neighbour"]


def test_the_neighbour_that_an_entity_left_is_a_neighbour():
    story = Story().patch("/plants/1", {"bed_id": 72}, plant(1, "fern", bed_id=72)).look("grim")
    story.patch("/plants/2", {"title": "reed"}, plant(2, "reed", bed_id=72))
    assert started(story, ("PATCH", "/plants/2", {"title": "yew"})).request("GET", "/beds").uncertain == ["/1/mood"]


def test_a_neighbour_that_a_write_changes_by_a_rule_is_still_a_neighbour():
    capture = shown(
        "/beds", bed(71, "north", plant_count=14, mood="calm"), bed(72, "south", plant_count=9, mood="wild")
    )
    capture.get("/plants/1", plant(1, "fern", bed_id=71)).get("/plants/2", plant(2, "ivy", bed_id=72))
    capture.post("/plants", {"title": "moss", "bed_id": 72}, plant(3, "moss", bed_id=72))
    capture.get("/beds/72", bed(72, "south", plant_count=10, mood="grim"))
    episode = started(capture, ("POST", "/plants", {"title": "sage", "bed_id": 71}))
    assert episode.request("GET", "/beds").uncertain == ["/0/mood"]


def test_a_known_guess_that_proves_wrong_is_blamed_on_nobody():
    story = Story()
    for id_, name, mood in ((73, "east", "grim"), (74, "west", "glad")):
        story.post("/beds", {"name": name}, {"id": id_, "job": id_ * 37 % 11}).get(
            f"/beds/{id_}", bed(id_, name, mood=mood)
        )
    assert story.load().inspect(estimate=False)["mismatches"] == []


def test_what_changes_by_itself_is_blamed_on_nobody():
    story = Story().get("/sky", {"wind": 3, "sun": True}).get("/sky", {"wind": 8, "sun": True}).look("grim")
    story.patch("/beds/71", {"name": "far"}, bed(71, "far", mood="glad")).get("/sky", {"wind": 5, "sun": True})
    assert story.get("/beds/71", bed(71, "far", mood="mild")).load().inspect(estimate=False)["mismatches"] == []


def test_a_move_that_a_writes_answer_shows_is_no_fault_of_that_answer():
    story = Story().post("/beds/71/mood", {}, None, 302).patch("/beds/71", {"name": "far"}, bed(71, "far", mood="grim"))
    assert story.plan("patch_beds_by_id").uncertain == []


def test_a_write_that_is_known_to_move_the_value_explains_the_other_moves_too():
    story = Story().write("neighbour", "distant").look("grim").write("distant").look("glad")
    assert story.blamed() == ["distant"]


def test_a_write_before_the_value_was_last_seen_is_not_blamed():
    assert Story().write("neighbour").look().write("distant").look("grim").blamed() == ["distant"]


def test_a_neighbours_write_puts_only_its_own_neighbour_in_doubt_and_a_distant_one_all():
    story = Story().write("neighbour").look("grim")
    assert started(story, WRITES["neighbour"]).request("GET", "/beds").uncertain == ["/0/mood"]
    story = Story().write("distant").look("grim")
    assert started(story, WRITES["distant"]).request("GET", "/beds").uncertain == ["/*/mood"]


def test_a_move_is_blamed_once():
    assert Story().write("distant").look("grim").write("neighbour").look().blamed() == ["distant"]


@pytest.mark.parametrize(("status", "blamed"), [(302, []), (403, ["neighbour"])], ids=["may have run", "rejected"])
def test_a_write_that_is_not_served_explains_a_move(status, blamed):
    assert Story().write("neighbour").post("/weather", {}, None, status).look("grim").blamed() == blamed


@pytest.mark.parametrize(("path", "blamed"), [("/beds/71/mood", []), ("/beds/71/share", ["own"]), ("/mood", ["own"])])
def test_it_spares_the_entitys_own_write_only_if_it_names_the_entity_and_the_field(path, blamed):
    assert Story().write("own", "own").post(path, {}, None, 302).look("grim").blamed() == blamed


def test_a_move_that_is_excused_clears_no_write():
    story = Story().write("neighbour").post("/weather", {}, None, 302).look("grim")
    assert story.write("neighbour", "distant").look("glad").blamed() == ["neighbour"]


def test_a_field_that_goes_has_moved():
    story = Story().write("neighbour").get("/beds/71", bed(71, "north"))
    assert story.blamed() == ["neighbour"]
    assert certain(started(story, WRITES["neighbour"]).request("GET", "/beds/72"))


def test_inspect_names_the_field_the_write_and_the_record():
    story = Story().write("neighbour").look("grim").write("neighbour").look("glad")
    assert story.plan("patch_plants_by_id").uncertain == [
        {"field": "/mood", "type": "/beds", "record_ordinals": [10, 12]}
    ]
    assert story.load().inspect(estimate=False)["mismatches"] == [
        {"record_ordinal": 10, "tool": "get_beds_by_id", "after": ["patch_plants_by_id"], "pointer": "/mood",
         "expected": "calm", "recorded": "grim"}
    ]  # fmt: skip


def test_a_member_that_is_named_by_an_id_stands_for_all_of_its_kind():
    def visited(by):
        return bed(71, "north", visits=by)

    capture = shown("/tools", {"id": 5, "name": "rake"}, capture=shown("/beds", visited({"17": "may"})))
    capture.patch("/tools/5", {"name": "hoe"}, {"id": 5, "name": "hoe"}).get("/beds/71", visited({"17": "june"}))
    assert started(capture, WRITES["distant"]).request("GET", "/beds/71").uncertain == ["/visits"]


def test_a_starting_value_that_was_first_seen_after_a_write_which_moves_it_is_a_guess():
    capture = Capture().get("/beds", [bed(71, "north"), bed(72, "south"), bed(73, "east")])
    capture.get("/beds/71", bed(71, "north", mood="calm")).get("/tools/5", {"id": 5, "name": "rake"})
    capture.patch("/tools/5", {"name": "hoe"}, {"id": 5, "name": "hoe"}).get("/beds/71", bed(71, "north", mood="grim"))
    episode = started(capture.get("/beds/72", bed(72, "south", mood="wild")))
    assert [episode.request("GET", f"/beds/{id_}").uncertain for id_ in (71, 72)] == [[], ["/mood"]]


def test_a_starting_value_that_was_first_seen_after_an_action_set_it_is_a_guess():
    capture = Capture().get("/beds", [bed(71, "north"), bed(72, "south")]).get("/beds/71", bed(71, "north", wet=False))
    for id_, name in ((71, "north"), (72, "south")):
        capture.post(f"/beds/{id_}/water").get(f"/beds/{id_}", bed(id_, name, wet=True))
    assert ask(capture, "GET", "/beds/72").uncertain == ["/wet"]


def test_a_starting_value_that_an_update_did_not_send_is_certain():
    capture = (
        Capture().get("/beds", [bed(71, "north"), bed(72, "south")]).get("/beds/71", bed(71, "north", soil="clay"))
    )
    capture.patch("/beds/71", {"soil": "peat"}, bed(71, "north", soil="peat"))
    capture.patch("/beds/71", {"name": "far"}, bed(71, "far", soil="peat"))
    capture.patch("/beds/72", {"name": "low"}, bed(72, "low", soil="sand"))
    assert certain(ask(capture, "GET", "/beds/72")) == bed(72, "south", soil="sand")


def test_a_name_that_a_path_gave_is_no_starting_guess():
    capture = Capture().patch("/tags/old", {"name": "new"}, {"name": "new", "uses": 3})
    capture.get("/tags", [{"name": "new", "uses": 3}, {"name": "rare", "uses": 1}])
    assert "/name" not in ask(capture.get("/tags/rare", {"name": "rare", "uses": 1}), "GET", "/tags/old").uncertain
