"""got, which follows redirects and pages by `Link` on its own, against /app."""

import json

from interop.peers import node_script, quiet_environment, run
from serve.harness import announced, launched
from styles.jobs import NEW
from styles.test_addresses import Redirecting
from styles.test_paging import Numbered, Paged

SCRIPT = """
import got from "got";
const [url, fields] = [process.argv[1], JSON.parse(process.argv[2])];
const client = got.extend({ responseType: "json", retry: { limit: 0 } });
const created = await client.post(url.split("?")[0], { json: fields });
const jobs = await client.paginate.all(url);
console.log(JSON.stringify({ hops: created.redirectUrls, created: created.body, ids: jobs.map((job) => job.id) }));
"""


def driven(app, query, folder):
    with launched(app.session().save(folder / "jobs.har"), "--port", 0) as process:
        url = f"{announced(process)}/app/api/jobs"
        command, modules = node_script(SCRIPT)
        return url, json.loads(run(*command, url + query, json.dumps(NEW), cwd=modules, env=quiet_environment()))


def test_a_client_follows_the_redirect_after_a_write(tmp_path):
    url, seen = driven(Redirecting(), "", tmp_path)
    assert (seen["hops"], seen["created"]) == ([f"{url}/6"], {"id": 6, **NEW})


def test_a_client_pages_by_number_to_what_it_wrote(tmp_path):
    assert driven(Numbered(), "?per_page=3&page=1", tmp_path)[1]["ids"] == [*range(1, 10)]


def test_a_client_pages_by_cursor_to_what_it_wrote(tmp_path):
    assert driven(Paged("opaque", "link"), "?limit=2", tmp_path)[1]["ids"] == [*range(1, 10)]
