"""A content system's manners: `{ data { id attributes } }` around everything, and the newest first."""

import pytest
from graphql_style.applications import Application
from graphql_style.twins import Twins

ARTICLE = "{ data { id attributes { title } likes } }"
EVERYTHING = f"{{ articles {ARTICLE} writers {{ id name articles {{ id }} }} }}"
CREATE = f"mutation($title: String, $by: ID) {{ createArticle(data: {{title: $title, writerId: $by}}) {ARTICLE} }}"
READ = f"query($id: ID) {{ article(id: $id) {ARTICLE} }}"
LIKE = "mutation($id: ID) { likeArticle(articleId: $id) }"
DELETE = "mutation($id: ID) { deleteArticle(id: $id) { data { id } } }"


class Magazine(Application):
    SCHEMA = """
    type Attributes { title: String }
    type Article { id: ID, attributes: Attributes, likes: Int }
    type Writer { id: ID, name: String, articles: [Article] }
    type One { data: Article }
    type Many { data: [Article] }
    input Values { title: String, writerId: ID }
    type Query { article(id: ID): One, articles: Many, writers: [Writer] }
    type Mutation { createArticle(data: Values): One, deleteArticle(id: ID): One, likeArticle(articleId: ID): Int }
    """

    def __init__(self):
        super().__init__()
        self.rows, self.last = {}, 100
        for title, writer in ("Tides", "1"), ("Moss", "2"), ("Salt", "1"):
            self.createArticle(None, {"title": title, "writerId": writer})

    def article(self, _, id):
        return {"data": self.rows.get(id)}

    def articles(self, _):
        return {"data": list(reversed(self.rows.values()))}

    def writers(self, _):
        return [
            {"id": id_, "name": name, "articles": [row for row in self.rows.values() if row["by"] == id_]}
            for id_, name in (("1", "Ines"), ("2", "Omar"))
        ]

    def createArticle(self, _, data):
        self.last += 1
        id_ = str(self.last)
        self.rows[id_] = {"id": id_, "attributes": {"title": data["title"]}, "likes": 0, "by": data["writerId"]}
        return self.article(_, id_)

    def deleteArticle(self, _, id):
        return {"data": self.rows.pop(id)}

    def likeArticle(self, _, articleId):
        self.rows[articleId]["likes"] += 1
        return self.rows[articleId]["likes"]


def used_magazine():
    app = Magazine()
    app(EVERYTHING)
    app(READ, id="101")
    app(CREATE, title="Fog", by="2")
    app(EVERYTHING)
    for query in LIKE, READ, LIKE, READ, DELETE, READ:
        app(query, id="104")
    app(EVERYTHING)
    return app


@pytest.fixture
def twins():
    return Twins(used_magazine, Magazine)


def test_the_envelopes_of_one_and_of_many_stay_apart(twins):
    assert twins.agree(CREATE, title="Dew", by="1")["createArticle"]["data"]["id"] == "104"


def test_an_empty_envelope_says_that_the_entity_is_missing(twins):
    twins.agree(DELETE, id="102")
    assert twins.agree(READ, id="102") == {"article": {"data": None}}


def test_an_owners_list_keeps_its_own_order(twins):
    twins.agree(CREATE, title="Dew", by="1")
    assert [article["id"] for article in twins.agree(EVERYTHING)["writers"][0]["articles"]] == ["101", "103", "104"]


def test_a_number_that_a_mutation_answers_is_not_taken_for_a_new_id(twins):
    twins.agree(LIKE, id="101", uncertain=["/data/likeArticle"])
    assert twins.agree(READ, id="101")["article"]["data"]["likes"] == 1
