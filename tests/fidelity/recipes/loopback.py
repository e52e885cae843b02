"""LoopBack: a small library of authors, books and reviews, on the memory connector."""

import json

from fidelity.recorder import installed, launch

ABOUT = {
    "app": "LoopBack",
    "version": "3.28.0",
    "install": "npm install --ignore-scripts --prefix $APPS/loopback loopback@3.28.0",
    "licence": "MIT",
    "style": "integer ids, bare arrays, filters in brackets or as JSON, DELETE answers a count",
}
PORT = 21520
SERVER = """
const loopback = require("loopback"), app = loopback();
app.set("remoting", {errorHandler: {debug: false, log: false}});
app.dataSource("db", {connector: "memory", file: "db.json"});
const text = {type: "string", required: true};
const models = {
  author: {name: text, country: "string"},
  book: {title: text, year: "number", genre: "string", inPrint: {type: "boolean", default: true}},
  review: {stars: {type: "number", required: true}, text: "string", posted: {type: "date", defaultFn: "now"}},
};
for (const [name, properties] of Object.entries(models))
  app.model(app.registry.createModel({name, properties, strict: true}), {dataSource: "db"});
app.models.author.hasMany(app.models.book);
app.models.book.hasMany(app.models.review);
app.models.author.validatesUniquenessOf("name");
app.use("/api", loopback.rest());
app.listen(Number(process.env.PORT), "127.0.0.1");
"""
AUTHORS, BOOKS = "/api/authors", "/api/books"


def start(data):
    return launch(data, "node", "-e", SERVER, NODE_PATH=installed("loopback/node_modules"), PORT=str(PORT))


def book(api, title, year, genre, author):
    made = api.create(f"POST {BOOKS}", {"title": title, "year": year, "genre": genre, "authorId": author})
    return f"{BOOKS}/{made['id']}"


def review(api, url, stars, text):
    return f"{url}/reviews/{api.create(f'POST {url}/reviews', {'stars': stars, 'text': text})['id']}"


def where(**fields):
    return json.dumps({"where": fields}, separators=(",", ":"))


def seed(api):
    for name, country in ("Mira Voss", "DE"), ("Tom Adeyemi", "NG"), ("Lu Chen", "SG"), ("Ida Berg", "DE"):
        api.create(f"POST {AUTHORS}", {"name": name, "country": country})
    book(api, "Salt Roads", 2011, "travel", 1)
    book(api, "The Quiet Mill", 1998, "novel", 2)
    book(api, "Night Ferry", 2019, "crime", 1)
    book(api, "Paper Gardens", 2005, "novel", 3)
    book(api, "A Cold Ledger", 2021, "crime", 4)
    book(api, "Harbour Lights", 2015, "novel", 2)
    for number, stars, text in (1, 4, "Vivid"), (1, 3, "Slow start"), (3, 5, "Gripping"), (4, 2, "Thin"):
        review(api, f"{BOOKS}/{number}", stars, text)


def capture(api):
    api.read(AUTHORS, BOOKS, f"{AUTHORS}/1", f"{AUTHORS}/3", f"{BOOKS}/1", f"{BOOKS}/4", f"{BOOKS}/count")
    api.read(f"{AUTHORS}/1/books", f"{AUTHORS}/2/books", f"{BOOKS}/1/reviews/2")
    api.read(*(f"{BOOKS}/{number}/reviews" for number in (1, 2, 3, 4)))
    api.query(f"{BOOKS}?filter[where][genre]=crime", f"{BOOKS}?filter[limit]=2&filter[skip]=2")
    api.query(f"{BOOKS}?filter[order]=year DESC", f"{BOOKS}?filter[order]=title ASC")
    api.query(f"{AUTHORS}?filter={where(country='DE')}")
    api.missing(f"{AUTHORS}/99", f"{BOOKS}/99")

    author = api.create(f"POST {AUTHORS}", {"name": "Rosa Quint", "country": "CL"})["id"]
    api.create(f"POST {AUTHORS}", {"name": "Sam Pike", "country": "NZ"})
    api.refused(f"POST {AUTHORS}", {"name": "Rosa Quint", "country": "AR"})
    api.read(f"{AUTHORS}/{author}", AUTHORS)
    api.update(f"PATCH {AUTHORS}/{author}", {"country": "PE"})
    api.read(f"{AUTHORS}/{author}")
    first = book(api, "High Plateau", 2023, "travel", author)
    second = book(api, "Low Tide", 2009, "crime", 3)
    api.refused(f"POST {BOOKS}", {"year": 2000})
    api.read(first, BOOKS, f"{AUTHORS}/{author}/books", f"{BOOKS}/count")
    api.update(f"PATCH {first}", {"inPrint": False})
    api.update(f"PATCH {first}", {"title": "The High Plateau", "year": 2024})
    api.read(first)
    api.update(f"PUT {second}", {"title": "Low Water", "year": 2010, "genre": "novel", "authorId": 4})
    api.read(second)
    written = review(api, first, 5, "Took me there")
    review(api, first, 3, "Needs a map")
    api.read(written, f"{first}/reviews")
    api.update(f"PUT {written}", {"stars": 4})
    api.read(written)
    for item, listing in (written, f"{first}/reviews"), (second, BOOKS), (f"{AUTHORS}/6", AUTHORS):
        api.delete(f"DELETE {item}")
        api.missing(item)
        api.read(listing)
    api.read(f"{BOOKS}/count")


def probe(api):
    author = api.create(f"POST {AUTHORS}", {"name": "Noor Haddad", "country": "SG"})["id"]
    api.read(f"{AUTHORS}/{author}")
    api.refused(f"POST {AUTHORS}", {"name": "Lu Chen", "country": "MY"})
    api.query(f"{AUTHORS}?filter={where(country='SG')}")
    first = book(api, "Monsoon Letters", 2017, "novel", author)
    book(api, "Dry Season", 2002, "travel", 2)
    api.read(first, f"{AUTHORS}/{author}/books", f"{AUTHORS}/2/books", f"{BOOKS}/count")
    api.query(f"{BOOKS}?filter[where][genre]=novel", f"{BOOKS}?filter[limit]=3&filter[skip]=4")
    api.update(f"PATCH {BOOKS}/2", {"year": 2022, "inPrint": False})
    api.read(f"{BOOKS}/2")
    api.query(f"{BOOKS}?filter[order]=year ASC")
    api.update(f"PUT {BOOKS}/5", {"title": "A Warm Ledger", "year": 2020, "genre": "novel", "authorId": 1})
    api.read(f"{BOOKS}/5", f"{AUTHORS}/1/books")
    api.refused(f"POST {BOOKS}", {"genre": "crime"})
    api.update(f"PATCH {AUTHORS}/4", {"name": "Ida Bergman"})
    api.read(AUTHORS)
    written = review(api, first, 4, "Tender and exact")
    api.read(written, f"{first}/reviews")
    api.update(f"PUT {BOOKS}/3/reviews/3", {"text": "Gripping to the end"})
    api.read(f"{BOOKS}/3/reviews")
    for item, listing in (
        (f"{BOOKS}/1/reviews/1", f"{BOOKS}/1/reviews"),
        (f"{BOOKS}/6", BOOKS),
        (f"{AUTHORS}/4", AUTHORS),
    ):
        api.delete(f"DELETE {item}")
        api.missing(item)
        api.read(listing)
    api.query(f"{BOOKS}?filter[where][genre]=travel")
    api.read(f"{BOOKS}/count")
