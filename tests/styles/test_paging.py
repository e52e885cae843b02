"""Cursors, and pages that a Link header leads through."""

import base64
import hashlib
import json
import re

import pytest
from builder import ORIGIN, Capture
from serve.harness import hosted
from styles.jobs import NEW, Jobs, job, refusal, styles_of, sure

CURSORS = {
    "id": lambda last, offset: str(last["id"]),
    "offset": lambda last, offset: base64.b64encode(f"offset:{offset}".encode()).decode(),
    "keyset": lambda last, offset: base64.urlsafe_b64encode(json.dumps({"id": last["id"]}).encode()).decode(),
    "opaque": lambda last, offset: hashlib.md5(f"{last['id']} {offset}".encode()).hexdigest(),
}


class Paged(Jobs):
    """Each list is followed to its end, three at a time."""

    def __init__(self, cursor="opaque", carrier="body", size="limit=3&"):
        super().__init__(count=8)
        self.cursor, self.carrier, self.size = cursor, carrier, size

    def list(self):
        jobs, url = [*self.jobs.values()], f"/api/jobs?{self.size}".rstrip("?&")
        for offset in range(0, len(jobs), 3):
            page, more = jobs[offset : offset + 3], offset + 3 < len(jobs)
            token = CURSORS[self.cursor](page[-1], offset + 3) if more else None
            following = token and f"/api/jobs?{self.size}after={token}"
            answers = {
                "body": {"items": page, "next_cursor": token},
                "nested": {"items": page, "pageInfo": {"endCursor": token, "hasNextPage": more}},
                "url": {"items": page, "next": following and ORIGIN + following},
                "last id": {"items": page, "has_more": more},
            }
            self.get(url, answers.get(self.carrier, page))
            if self.carrier == "link":
                self.answered_with(link=following and f'<{ORIGIN}{following}>; rel="next"')
            elif self.carrier == "header":
                self.answered_with(x_next_cursor=token)
            url = following

    def onward(self, answer):
        body, headers = answer.body, dict(answer.headers)
        if self.carrier in ("link", "url"):
            return (
                body["next"]
                if self.carrier == "url"
                else next(iter(re.findall("<(.*)>", headers.get("link", ""))), None)
            )
        token = {
            "body": lambda: body["next_cursor"],
            "nested": lambda: body["pageInfo"]["hasNextPage"] and body["pageInfo"]["endCursor"],
            "last id": lambda: body["has_more"] and body["items"][-1]["id"],
            "header": lambda: headers.get("x-next-cursor"),
        }[self.carrier]()
        return token and f"/api/jobs?{self.size}after={token}"

    def pages(self, episode, url=None):
        url, pages = url or f"/api/jobs?{self.size}", []
        while url and len(pages) < 9:
            body = sure(answer := episode.request("GET", url))
            pages.append([member["id"] for member in (body if isinstance(body, list) else body["items"])])
            url = self.onward(answer)
        return pages


@pytest.mark.parametrize(
    "way",
    [
        *((cursor, "body") for cursor in CURSORS),
        *(("opaque", carrier) for carrier in ("nested", "url", "link", "header")),
        ("id", "last id"),
        ("keyset", "link", ""),
        ("opaque", "body", ""),
    ],
    ids=" ".join,
)
def test_cursors_lead_through_the_list_as_it_is_now(way):
    app = Paged(*way)
    episode = app.episode()
    assert app.pages(episode) == [[1, 2, 3], [4, 5, 6], [7, 8]]
    episode.request("DELETE", "/api/jobs/2")
    episode.request("POST", "/api/jobs", NEW)
    episode.request("POST", "/api/jobs", NEW)
    assert app.pages(episode) == [[1, 3, 4], [5, 6, 7], [8, 9, 10]]


@pytest.mark.parametrize("deleted", [2, 3])
def test_a_cursor_that_names_a_member_keeps_its_place_across_a_delete(deleted):
    app = Paged("keyset")
    episode = app.episode()
    second = app.onward(episode.request("GET", "/api/jobs?limit=3"))
    episode.request("DELETE", f"/api/jobs/{deleted}")
    assert app.pages(episode, second) == [[4, 5, 6], [7, 8]]


def test_a_tool_takes_the_cursor_and_refuses_a_made_up_one():
    environment = Paged().session().load()
    episode, tool = environment.episode(), next(tool for tool in environment.tools if tool.name == "get_jobs")
    assert "Not modelled" not in tool.description
    assert {name: one["type"] for name, one in tool.input_schema["properties"].items()} == {
        "after": "string",
        "limit": "integer",
    }
    first = sure(episode.call("get_jobs", {"limit": 2}))
    assert sure(episode.call("get_jobs", {"limit": 2, "after": first["next_cursor"]}))["items"] == [job(3), job(4)]
    assert "is no cursor of this list" in refusal(episode.call, "get_jobs", {"after": "nonsense"})


def test_a_cursor_also_leads_back():
    def url(text):
        return f"{ORIGIN}/api/jobs?cursor={text.encode().hex()}"

    class BothWays(Jobs):
        def list(self):
            jobs, here = [*self.jobs.values()], "/api/jobs"
            for offset in range(0, len(jobs), 2):
                following = url(f"p={jobs[offset + 1]['id']}") if offset + 2 < len(jobs) else None
                previous = url(f"r=1&p={jobs[offset]['id']}") if offset else None
                self.get(here, {"next": following, "previous": previous, "results": jobs[offset : offset + 2]})
                here = following

    episode = BothWays().episode()
    episode.request("DELETE", "/api/jobs/2")
    first = sure(episode.request("GET", "/api/jobs"))
    second = episode.request("GET", first["next"]).body
    assert (first["previous"], second["results"]) == (None, [job(4), job(5)])
    assert sure(episode.request("GET", second["previous"])) == first


def test_a_search_takes_its_cursor_in_the_body():
    class Searched(Jobs):
        def list(self):
            jobs, cursor = [*self.jobs.values()], {}
            for offset in range(0, len(jobs), 2):
                token = CURSORS["opaque"](jobs[offset], offset) if offset + 2 < len(jobs) else None
                page = {"results": jobs[offset : offset + 2], "next_cursor": token}
                self.post("/api/jobs/search", {"page_size": 2} | cursor, page, 200)
                cursor = {"start_cursor": token}

    episode = Searched().episode()
    episode.request("DELETE", "/api/jobs/2")
    first = sure(episode.request("POST", "/api/jobs/search", {"page_size": 2}))
    second = episode.request("POST", "/api/jobs/search", {"page_size": 2, "start_cursor": first["next_cursor"]})
    assert sure(second) == {"results": [job(4), job(5)], "next_cursor": None}


def test_a_token_that_does_not_lead_onward_is_no_cursor():
    page = {"items": [job(1), job(2)], "next_sync_token": "c2VlbiBhbGw"}
    assert styles_of(Capture().get("/api/jobs", page).get("/api/jobs?token=c2VlbiBhbGw", page)) == []


class Numbered(Jobs):
    def __init__(self, size="per_page=3&"):
        super().__init__(count=8)
        self.size = size

    def list(self):
        jobs = [*self.jobs.values()]
        last = -(-len(jobs) // 3)
        for page in range(1, last + 1):
            self.get(f"/api/jobs?{self.size}page={page}", jobs[page * 3 - 3 : page * 3])
            pages = ({"next": page + 1, "last": last} if page < last else {}) | ({"prev": page - 1} if page > 1 else {})
            links = (f'<{ORIGIN}/api/jobs?{self.size}page={to}>; rel="{name}"' for name, to in pages.items())
            self.answered_with(link=", ".join(links), x_total_count=len(jobs))


@pytest.mark.anyio
@pytest.mark.parametrize("size", ["per_page=3&", ""])
async def test_link_and_the_total_follow_the_state_and_lead_to_the_copy(size):
    async with hosted(Numbered(size).session().load()) as http:
        for _ in range(2):
            await http.post("/app/api/jobs", json=NEW)
        first = await http.get(f"/app/api/jobs?{size}page=1")
        assert first.headers["x-total-count"] == "10"
        assert first.links["last"]["url"] == http.base_url.join(f"/app/api/jobs?{size}page=4")
        last = await http.get(first.links["last"]["url"])
        assert (last.json(), list(last.links)) == ([{"id": 10, **NEW}], ["prev"])


@pytest.mark.parametrize("size", ["per_page=3&", ""])
@pytest.mark.parametrize("page", [1, 2, 9])
def test_a_tool_gives_the_same_page_and_headers_as_its_url(size, page):
    episode = Numbered(size).session().load().episode()
    episode.request("POST", "/api/jobs", NEW)
    by_tool = episode.call("get_jobs", ({"per_page": 3} if size else {}) | {"page": page})
    assert by_tool == episode.request("GET", f"/api/jobs?{size}page={page}")
    assert dict(by_tool.headers)["x-total-count"] == "9"
