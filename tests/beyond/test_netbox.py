"""References, counters, constraints and filters together, on a real application's capture."""

from pathlib import Path

import pytest
from serving.samples import fresh

import statecast

SITES, TENANTS = "/api/dcim/sites/", "/api/tenancy/tenants/"
QUITO = {
    "name": "Quito Edge",
    "slug": "quito-edge",
    "status": "staging",
    "region": 3,
    "tenant": 4,
    "tags": [],
    "description": "",
}


@pytest.fixture(scope="module")
def environment():
    return statecast.load(Path(__file__).parents[2] / "captures" / "netbox.har", strict=True)


@pytest.fixture
def episode(environment):
    return environment.episode()


def names(episode, query):
    return [site["name"] for site in fresh(episode, f"{SITES}?{query}")["results"]]


def test_a_new_site_shows_its_own_name_slug_and_tenant_in_every_read(episode):
    made = episode.request("POST", SITES, QUITO).body
    listed = (site for query in ("", "?tenant_id=4") for site in fresh(episode, SITES + query)["results"])
    showings = [made, fresh(episode, f"{SITES}{made['id']}/"), *(site for site in listed if site["id"] == made["id"])]
    shown = [(site["name"], site["display"], site["slug"], site["tenant"]["name"]) for site in showings]
    assert shown == [("Quito Edge", "Quito Edge", "quito-edge", "Dunmore Media")] * 4
    assert made["url"].endswith(f"{SITES}{made['id']}/")
    assert fresh(episode, f"{TENANTS}4/")["site_count"] == 1


def test_renaming_a_tenant_shows_in_its_sites(episode):
    made = episode.request("POST", SITES, QUITO | {"tenant": 1}).body
    episode.request("PATCH", f"{TENANTS}1/", {"name": "Birch Retail"})
    for id_ in (1, made["id"]):
        tenant = fresh(episode, f"{SITES}{id_}/")["tenant"]
        assert (tenant["name"], tenant["display"]) == ("Birch Retail", "Birch Retail")


def test_deleting_a_site_that_devices_use_is_a_conflict(episode):
    assert episode.request("DELETE", f"{SITES}3/").status == 409
    assert episode.diff() == {"added": [], "changed": [], "removed": []}
    assert episode.request("DELETE", f"{SITES}4/").status == 204


def test_a_filter_with_a_new_value_lists_the_right_sites(episode):
    episode.request("POST", SITES, QUITO | {"tenant": 2})
    assert names(episode, "tenant_id=2") == ["Lisbon Office", "Quito Edge"]
    assert names(episode, "status=retired") == ["Bergen Lab"]
    assert names(episode, "status=staging&tenant_id=1") == []
