"""Clients against /app: got, which follows redirects and pages by `Link` on its own, and tRPC's."""

import json

import pytest
from interop.peers import node_script, quiet_environment, run
from serve.harness import announced, launched
from styles.jobs import NEW, job
from styles.test_addresses import Redirecting
from styles.test_paging import Numbered, Paged
from styles.test_procedures import Trpc, devalue, superjson

PACKAGES = ["got@14.4.7", "@trpc/client@11.4.3", "@trpc/server@11.4.3", "superjson@2.2.2", "devalue@5.1.1"]
GOT = """
import got from "got";
const [url, fields] = [process.argv[1], JSON.parse(process.argv[2])];
const client = got.extend({ responseType: "json", retry: { limit: 0 } });
const created = await client.post(url.split("?")[0], { json: fields });
const jobs = await client.paginate.all(url);
console.log(JSON.stringify({ hops: created.redirectUrls, created: created.body, ids: jobs.map((job) => job.id) }));
"""
TRPC = """
import * as trpc from "@trpc/client";
import * as devalue from "devalue";
import superjson from "superjson";
const [url, fields, name] = [process.argv[1], JSON.parse(process.argv[2]), process.argv[3]];
const transformer = { superjson, devalue: { serialize: devalue.stringify, deserialize: devalue.parse } }[name];
const seen = [];
for (const link of [trpc.httpLink, trpc.httpBatchLink, trpc.httpBatchStreamLink]) {
  const client = trpc.createTRPCClient({ links: [link({ url, transformer })] });
  const { id } = await client.job.create.mutate(fields);
  const reads = [id, 1, 99].map((id) => client.job.byId.query({ id }).catch((error) => error.data.httpStatus));
  seen.push(await Promise.all(reads));
}
console.log(JSON.stringify(seen));
"""


def driven(app, script, path, folder, *arguments):
    command, modules = node_script(script, *PACKAGES)
    with launched(app.session().save(folder / "jobs.har"), "--http", "--port", 0) as process:
        url = f"{announced(process)}/app{path}"
        return url, json.loads(run(*command, url, json.dumps(NEW), *arguments, cwd=modules, env=quiet_environment()))


def test_a_client_follows_the_redirect_after_a_write(tmp_path):
    url, seen = driven(Redirecting(), GOT, "/api/jobs", tmp_path)
    assert (seen["hops"], seen["created"]) == ([f"{url}/6"], {"id": 6, **NEW})


def test_a_client_pages_by_number_to_what_it_wrote(tmp_path):
    assert driven(Numbered(), GOT, "/api/jobs?per_page=3&page=1", tmp_path)[1]["ids"] == [*range(1, 10)]


def test_a_client_pages_by_cursor_to_what_it_wrote(tmp_path):
    assert driven(Paged("opaque", "link"), GOT, "/api/jobs?limit=2", tmp_path)[1]["ids"] == [*range(1, 10)]


@pytest.mark.parametrize("transformer", [None, superjson, devalue])
def test_the_trpc_client_works_with_each_link(tmp_path, transformer):
    name = transformer.__name__ if transformer else "none"
    _, seen = driven(Trpc(True, transformer), TRPC, "/api/trpc", tmp_path, name)
    assert seen == [[{"id": id_, **NEW}, job(1), 404] for id_ in (6, 7, 8)]
