"""Model-written rules for the WordPress REST API: posts, categories, tags, comments, settings and batches."""

import hashlib
import re
import unicodedata

import statecast
from statecast import Reject, guess

rules = statecast.Rules(learn=False)
V2 = "/wp-json/wp/v2"
CATEGORIES = rules.type(f"{V2}/categories", references={"parent": f"{V2}/categories"})
TAGS = rules.type(f"{V2}/tags")
POSTS = rules.type(f"{V2}/posts", references={"categories": f"{V2}/categories", "tags": f"{V2}/tags"})
COMMENTS = rules.type(f"{V2}/comments", references={"post": f"{V2}/posts", "parent": f"{V2}/comments"})
SETTINGS = rules.document(f"{V2}/settings")
LAST_IDS = rules.document("/last-ids")  # Categories share their ids with tags, and posts with revisions.

TERMS = {"categories": CATEGORIES, "tags": TAGS}
TAXONOMY = {"categories": "category", "tags": "post_tag"}
SITE = rules.capture[4].answer["url"]
API = SITE + V2
STAMP = rules.capture[49].answer["date"]
ADMIN = {k: rules.capture[61].answer[k] for k in ("author", "author_name", "author_email", "author_url")}
CLIENT = {k: rules.capture[61].answer[k] for k in ("author_ip", "author_user_agent")}
CURIES = rules.capture[5].answer["_links"]["curies"]
ACTIONS = [name for name in rules.capture[49].answer["_links"] if name.startswith("wp:action-")]

OPEN = ["open", "closed"]
STATUSES = ["publish", "future", "draft", "pending", "private"]
FORMATS = ["standard", "aside", "chat", "gallery", "link", "image", "quote", "status", "video", "audio"]
POST_OPTIONS = ("author", "featured_media", "comment_status", "ping_status", "sticky", "template", "format")
COMMENT_STATUS = {"approve": "approved", "approved": "approved", "1": "approved", "hold": "hold", "0": "hold"}
COMMENT_STATUS |= {"spam": "spam", "trash": "trash"}
LIST_KEYS = ["context", "page", "per_page", "search", "include", "exclude", "order", "orderby"]


# Starting data


def plain(rendered):
    return re.sub(r"<[^>]*>", "", rendered).strip()


def pick(source, *keys):
    return {key: source[key] for key in keys if key in source}


@rules.start
def start(store):
    store.put(SETTINGS, rules.capture[4].answer)
    for kind, number in ((CATEGORIES, 1), (TAGS, 2)):
        for term in sorted(rules.capture[number].answer, key=lambda t: t["id"]):
            store.put(kind, pick(term, "id", "name", "slug", "description", "parent"))
    posts = [post for number in (0, 10, 11) for post in rules.capture[number].answer]
    for seen in sorted(posts, key=lambda p: p["id"]):
        post = pick(seen, "id", "date", "modified", "slug", "status", "categories", "tags", *POST_OPTIONS)
        post |= {key: plain(seen[key]["rendered"]) for key in ("guid", "title", "content")}
        store.put(POSTS, post | {"excerpt": "", "password": "", "revisions": [], "undated": False})

    # Lists hide comments in moderation. One was read; the first new id shows how many more there are.
    seen = rules.capture[9].answer
    known = pick(seen, "id", "post", "parent", "author", "author_name", "author_url", "date", "status") | CLIENT
    known |= {"content": plain(seen["content"]["rendered"]), "author_email": "tobin@example.com"}
    last_comment = rules.capture[60].answer["id"] - 1
    for number in range(1, last_comment + 1):
        unseen = {key: guess(known[key]) for key in ("post", "author_name", "author_email", "date", "content")}
        store.put(COMMENTS, known if number == known["id"] else known | unseen | {"id": number, "unseen": True})
    last_term = max(term["id"] for kind in TERMS.values() for term in store.all(kind))
    store.put(LAST_IDS, {"term": last_term, "post": max(p["id"] for p in posts), "comment": last_comment})


def next_id(store, table):
    ids = store.get(LAST_IDS)
    ids[table] += 1
    store.put(LAST_IDS, ids)
    return ids[table]


# Errors and parameters


def error(status, code, message, recorded=False, **data):
    body = {"code": code, "message": message, "data": {"status": status} | data}
    return Reject(status if recorded else guess(status), body)


def invalid(name, code, message, data=None):
    details = {name: {"code": code, "message": message, "data": data}}
    return error(400, "rest_invalid_param", f"Invalid parameter(s): {name}", params={name: message}, details=details)


def missing(name):
    return error(400, "rest_missing_callback_param", f"Missing parameter(s): {name}", params=[name])


def convert(name, value, kind, label=None):
    """Checks one parameter. Its kind is int, bool, str, list (of ids), or a list of the allowed words."""
    label = label or name
    if isinstance(kind, list):
        if value in kind:
            return value
        words = " and ".join(kind) if len(kind) == 2 else ", ".join(kind[:-1]) + ", and " + kind[-1]
        raise invalid(name, "rest_not_in_enum", f"{label} is not one of {words}.")
    if kind is list:
        items = value if isinstance(value, list) else re.findall(r"[^\s,]+", str(value))
        return [convert(name, item, int, f"{name}[{i}]") for i, item in enumerate(items)]
    if kind is int and re.fullmatch(r"-?\d+", str(value)):
        return int(value)
    if kind is bool and str(value).lower() in ("true", "false", "1", "0"):
        return str(value).lower() in ("true", "1")
    if kind is str and isinstance(value, str):
        return value
    word = {int: "integer", bool: "boolean", str: "string"}[kind]
    raise invalid(name, "rest_invalid_type", f"{label} is not of type {word}.", {"param": label})


def params(source, **kinds):
    """The known parameters, converted. WordPress ignores nulls and unknown names."""
    source = source if isinstance(source, dict) else {}
    return {name: convert(name, source[name], kind) for name, kind in kinds.items() if source.get(name) is not None}


def texts(body, *names):
    """Text members come as a string or as {"raw": ...}."""
    sent = pick(body, *names) if isinstance(body, dict) else {}
    sent = {name: value.get("raw") if isinstance(value, dict) else value for name, value in sent.items()}
    return {name: value for name, value in sent.items() if isinstance(value, str)}


def sent_date(body):
    for name, value in params(body, date=str, date_gmt=str).items():
        if not re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d", value):
            raise invalid(name, "rest_invalid_date", "Invalid date.")
        return {"date": value[:19].replace(" ", "T")}
    return {}


def found(call, store, kind, code, message):
    if not call.path["id"].isdigit():
        raise error(404, "rest_no_route", "No route was found matching the URL and request method.")
    if (entity := store.get(kind, int(call.path["id"]))) is None:
        raise error(404, code, message, recorded=True)
    return entity


def forced(call):
    return params(call.query, force=bool).get("force", False)


def editing(call):
    return call.query.get("context") == "edit"


def narrow(call, items, *fields):
    """The filters that all lists share."""
    query = params(call.query, include=list, exclude=list, after=str, before=str, slug=str)
    tests = {
        "include": lambda item, ids: item["id"] in ids,
        "exclude": lambda item, ids: item["id"] not in ids,
        "after": lambda item, date: item["date"] > date,
        "before": lambda item, date: item["date"] < date,
        "slug": lambda item, slugs: item["slug"] in slugs.split(","),
    }
    items = [item for item in items if all(tests[key](item, value) for key, value in query.items() if value)]
    for field, values in params(call.query, **dict.fromkeys(fields, list)).items():
        items = [item for item in items if not values or item.get(field) in values]
    return items


def contains(entity, needle, *fields):
    return any(needle.lower() in entity[field].lower() for field in fields)


def page_of(call, items, sorts, orderby, order):
    """Sorts and pages a list. `sorts` maps each value of orderby to the field it stands for."""
    query = params(call.query, page=int, per_page=int, offset=int, order=["asc", "desc"], orderby=list(sorts))
    size, page = query.get("per_page", 10), query.get("page", 1)
    if not 1 <= size <= 100:
        raise invalid("per_page", "rest_out_of_bounds", "per_page must be between 1 (inclusive) and 100 (inclusive)")
    if page < 1:
        raise invalid("page", "rest_out_of_bounds", "page must be greater than or equal to 1")
    orderby = query.get("orderby", orderby)

    def key(item):
        value = item.get(sorts[orderby], 0)
        return value.lower() if isinstance(value, str) else value, item["id"]

    items = sorted(items, key=key, reverse=query.get("order", order) == "desc")
    if orderby == "include" and (ids := params(call.query, include=list).get("include")):
        items.sort(key=lambda item: ids.index(item["id"]))
    return items[query.get("offset") or (page - 1) * size :][:size]


# Text and links


def slugify(text):
    text = unicodedata.normalize("NFKD", plain(text)).encode("ascii", "ignore").decode().lower()
    text = re.sub(r"[^a-z0-9\s_-]", "", re.sub(r"[./]", "-", re.sub(r"&\w+;", "", text)))
    return re.sub(r"[\s-]+", "-", text).strip("-")


def unique_slug(slug, others):
    taken = {other["slug"] for other in others}
    candidate, number = slug, 1
    while candidate in taken:
        number += 1
        candidate = f"{slug}-{number}"
    return candidate


def escape(text):
    return re.sub(r"&(?!#?\w+;)", "&amp;", text)


TYPOGRAPHY = [
    (r"&(?!#?\w+;)", "&#038;"),
    (r"\.\.\.", "&#8230;"),
    (r"---|(?<= )--(?= )", "&#8212;"),
    (r"--|(?<= )-(?= )", "&#8211;"),
    (r"(?<![^\s(\[])'(?=\S)", "&#8216;"),
    (r"'", "&#8217;"),
    (r'(?<![^\s(\[])"(?=\S)', "&#8220;"),
    (r'"', "&#8221;"),
]


def texturize(text):
    parts = re.split(r"(<[^>]*>)", text)
    for pattern, entity in TYPOGRAPHY:
        parts = [part if part.startswith("<") else re.sub(pattern, entity, part) for part in parts]
    return "".join(parts)


def paragraphs(text):
    blocks = [block.strip() for block in re.split(r"\n\s*\n", texturize(text)) if block.strip()]
    markup = re.compile(r"<(p|h\d|ul|ol|div|blockquote|pre|table|figure)\b")
    return "".join(b + "\n" if markup.match(b) else "<p>" + b.replace("\n", "<br />\n") + "</p>\n" for b in blocks)


def link(path, **attributes):
    return [attributes | {"href": f"{API}/{path}"}]


def deleted(view):
    return 200, {"deleted": True, "previous": {key: value for key, value in view.items() if key != "_links"}}


def created(view):
    return 201, view, {"Location": view["_links"]["self"][0]["href"]}


# Categories and tags


def lineage(store, term):
    parent = store.get(CATEGORIES, term["parent"]) if term.get("parent") else None
    return (lineage(store, parent) if parent else []) + [term]


def term_view(store, base, term):
    path = "/".join(ancestor["slug"] for ancestor in lineage(store, term))
    links = {"self": link(f"{base}/{term['id']}"), "collection": link(base)}
    links["about"] = link(f"taxonomies/{TAXONOMY[base]}")
    if term.get("parent"):
        links["up"] = link(f"{base}/{term['parent']}", embeddable=True)
    return term | {
        "count": sum(term["id"] in post[base] for post in store.all(POSTS, status="publish")),
        "link": f"{SITE}/{'tag' if base == 'tags' else 'category'}/{path}/",
        "taxonomy": TAXONOMY[base],
        "meta": [],
        "_links": links | {"wp:post_type": link(f"posts?{base}={term['id']}"), "curies": CURIES},
    }


def term_changes(call, store, base):
    sent = params(call.body, name=str, slug=str, description=str, parent=int)
    if "parent" in sent and base == "tags":
        raise error(400, "rest_taxonomy_not_hierarchical", "Cannot set parent term, taxonomy is not hierarchical.")
    if sent.get("parent") and store.get(CATEGORIES, sent["parent"]) is None:
        raise error(400, "rest_term_invalid", "Parent term does not exist.")
    cleaners = {"name": lambda name: escape(" ".join(plain(name).split())), "slug": slugify, "description": escape}
    sent |= {key: clean(sent[key]) for key, clean in cleaners.items() if key in sent}
    if sent.get("name") == "":
        raise Reject(
            guess(500), {"code": "empty_term_name", "message": "A name is required for this term.", "data": None}
        )
    return sent


def term_slug(store, term, others):
    slug = term["slug"] or slugify(term["name"])
    if term.get("parent") and any(other["slug"] == slug for other in others):  # The parent tells namesakes apart.
        slug += "-" + store.get(CATEGORIES, term["parent"])["slug"]
    return unique_slug(slug, others)


def term_routes(base, kind):
    """Categories and tags behave alike, but only categories have parents and a default."""
    nested = base == "categories"
    list_keys = [*LIST_KEYS, "slug", "post", "hide_empty", "parent" if nested else "offset"]

    def term_of(call, store):
        return found(call, store, kind, "rest_term_invalid", "Term does not exist.")

    @rules.route("GET", f"{V2}/{base}", query=list_keys)
    def list_terms(call, store):
        query = params(call.query, search=str, post=int, hide_empty=bool)
        views = [term_view(store, base, term) for term in store.all(kind)]
        terms = [t for t in narrow(call, views, "parent") if contains(t, query.get("search", ""), "name", "slug")]
        if query.get("post"):
            if (post := store.get(POSTS, query["post"])) is None:
                raise error(400, "rest_post_invalid_id", "Invalid post ID.")
            terms = [term for term in terms if term["id"] in post[base]]
        if query.get("hide_empty"):  # An empty parent stays if a descendant has posts.
            used = {ancestor["id"] for term in views if term["count"] for ancestor in lineage(store, term)}
            terms = [term for term in terms if term["id"] in used]
        sorts = ("id", "include", "name", "slug", "include_slugs", "term_group", "description", "count")
        return 200, page_of(call, terms, {name: name for name in sorts}, "name", "asc")

    @rules.route("GET", f"{V2}/{base}/{{id}}", query=["context"])
    def get_term(call, store):
        return 200, term_view(store, base, term_of(call, store))

    @rules.route("POST", f"{V2}/{base}")
    def create_term(call, store):
        if "name" not in params(call.body, name=str):
            raise missing("name")
        term = {"slug": "", "description": ""} | ({"parent": 0} if nested else {}) | term_changes(call, store, base)
        others = store.all(kind)
        for other in others:
            namesake = other["name"].lower() == term["name"].lower() and other.get("parent") == term.get("parent")
            if namesake and term["slug"] in ("", other["slug"]):  # A slug of its own makes a namesake acceptable.
                where = "with this parent" if nested else "in this taxonomy"
                body = {"code": "term_exists", "message": f"A term with the name provided already exists {where}."}
                body |= {"data": {"status": 400, "term_id": other["id"]}, "additional_data": [other["id"]] * 2}
                raise Reject(400, body)
        term |= {"id": next_id(store, "term"), "slug": term_slug(store, term, others)}
        return created(term_view(store, base, store.put(kind, term)))

    @rules.route("POST", f"{V2}/{base}/{{id}}")
    def update_term(call, store):
        term = term_of(call, store) | term_changes(call, store, base)
        others = [other for other in store.all(kind) if other["id"] != term["id"]]
        if any(other["slug"] == term["slug"] for other in others):
            message = f"The slug &#8220;{term['slug']}&#8221; is already in use by another term."
            raise Reject(guess(500), {"code": "duplicate_term_slug", "message": message, "data": None})
        if term.get("parent") and term["id"] in [t["id"] for t in lineage(store, term)[:-1]]:
            term["parent"] = 0  # A loop is broken, not refused.
        term["slug"] = term_slug(store, term, others)
        return 200, term_view(store, base, store.put(kind, term))

    @rules.route("DELETE", f"{V2}/{base}/{{id}}")
    def delete_term(call, store):
        term = term_of(call, store)
        default = [store.get(SETTINGS)["default_category"]] if nested else []
        if term["id"] in default:
            raise error(403, "rest_cannot_delete", "Sorry, you are not allowed to delete this term.")
        if not forced(call):
            raise error(501, "rest_trash_not_supported", "Terms do not support trashing. Set 'force=true' to delete.")
        view = term_view(store, base, term)
        for child in store.all(kind):
            if child.get("parent") == term["id"]:
                store.put(kind, child | {"parent": term["parent"]})
        for post in store.all(POSTS):
            if term["id"] in post[base]:
                store.put(POSTS, post | {base: [i for i in post[base] if i != term["id"]] or default})
        store.delete(kind, term["id"])
        return deleted(view)


term_routes("categories", CATEGORIES)
term_routes("tags", TAGS)


# Posts


def post_of(call, store):
    return found(call, store, POSTS, "rest_post_invalid_id", "Invalid post ID.")


def permalink(post):
    return f"{SITE}/{post['slug']}/" if post["status"] in ("publish", "private") else f"{SITE}/?p={post['id']}"


def post_slug(store, post, wanted):
    return unique_slug(wanted or str(post["id"]), [other for other in store.all(POSTS) if other["id"] != post["id"]])


def post_links(post, edit):
    number, revisions = post["id"], post["revisions"]
    links = {
        "self": link(f"posts/{number}"),
        "collection": link("posts"),
        "about": link("types/post"),
        "author": link(f"users/{post['author']}", embeddable=True),
        "replies": link(f"comments?post={number}", embeddable=True),
        "version-history": link(f"posts/{number}/revisions", count=len(revisions)),
    }
    if revisions:
        links["predecessor-version"] = link(f"posts/{number}/revisions/{revisions[-1]}", id=revisions[-1])
    links["wp:attachment"] = link(f"media?parent={number}")
    links["wp:term"] = [link(f"{b}?post={number}", taxonomy=t, embeddable=True)[0] for b, t in TAXONOMY.items()]
    return links | {action: links["self"] for action in ACTIONS if edit} | {"curies": CURIES}


def post_view(store, post, edit=False):
    words = plain(post["content"]).split()
    excerpt = post["excerpt"] or " ".join(words[:55]) + (" [&hellip;]" if len(words) > 55 else "")
    protected = bool(post["password"])
    view = pick(post, "id", "date", "modified", "slug", "status", *POST_OPTIONS)
    view |= {"date_gmt": post["date"], "modified_gmt": post["modified"], "type": "post", "link": permalink(post)}
    view |= {"guid": {"rendered": post["guid"]}, "title": {"rendered": texturize(post["title"])}, "meta": []}
    for key, text in (("content", post["content"]), ("excerpt", excerpt)):
        view[key] = {"rendered": "" if protected and not edit else paragraphs(text), "protected": protected}
    for base, kind in TERMS.items():  # A post lists its terms in the order of their names.
        terms = sorted(store.all(kind), key=lambda term: term["name"].lower())
        view[base] = [term["id"] for term in terms if term["id"] in post[base]]
    if edit:
        for key in ("guid", "title", "content", "excerpt"):
            view[key]["raw"] = post[key]
        view["content"]["block_version"] = int("<!-- wp:" in post["content"])
        view["password"] = post["password"]
        view["permalink_template"] = permalink(post) if post["status"] == "trash" else f"{SITE}/%postname%/"
        view["generated_slug"] = post_slug(store, post, slugify(post["title"]))
    return view | {"_links": post_links(post, edit)}


def post_changes(call, store):
    sent = params(
        call.body,
        slug=str,
        status=STATUSES,
        password=str,
        author=int,
        comment_status=OPEN,
        ping_status=OPEN,
        format=FORMATS,
        sticky=bool,
        categories=list,
        tags=list,
    )
    if sent.get("author", ADMIN["author"]) != ADMIN["author"]:
        raise error(400, "rest_invalid_author", "Invalid author ID.")
    if sent.get("sticky") and sent.get("password"):
        raise error(400, "rest_invalid_field", "A post can not be sticky and have a password.")
    for base, kind in TERMS.items():
        if base in sent:  # Unknown terms are dropped silently.
            sent[base] = [number for number in sent[base] if store.get(kind, number)]
    if "slug" in sent:
        sent["slug"] = slugify(sent["slug"])
    if date := sent_date(call.body):
        sent |= date | {"undated": False}
    return sent | texts(call.body, "title", "content", "excerpt")


def save_post(store, old, changes):
    """Applies a change with all that follows from it. `old` has no guid yet if the post is new."""
    now = store.now(like=STAMP)
    default = {"categories": old["categories"] or [store.get(SETTINGS)["default_category"]]}
    post = old | default | changes | {"modified": now}
    if not (post["title"] or post["content"] or post["excerpt"]):
        raise error(400, "empty_content", "Content, title, and excerpt are empty.")
    unfinished = post["status"] in ("draft", "pending")
    if post["undated"]:  # The date follows each save until the post is published.
        post |= {"date": now, "undated": unfinished}
    if post["status"] in ("publish", "future"):
        post["status"] = "future" if post["date"] > now else "publish"
    if old["status"] == "trash" and post["status"] != "trash":
        post["slug"] = re.sub(r"__trashed(-\d+)?$", "", post["slug"])
    if post["slug"] or not unfinished:
        post["slug"] = post_slug(store, post, post["slug"] or slugify(post["title"]))
    if "guid" not in old:
        post |= {"guid": permalink(post), "modified": post["date"]}
    elif not post["revisions"] or any(post[key] != old[key] for key in ("title", "content", "excerpt")):
        post["revisions"] = [*post["revisions"], next_id(store, "post")]
    return store.put(POSTS, post)


POST_KEYS = ["offset", "slug", "author", "after", "before", "sticky", "categories_exclude", "tags_exclude"]


@rules.route("GET", f"{V2}/posts", query=LIST_KEYS + POST_KEYS)
def list_posts(call, store):
    statuses = call.query.get("status") or "publish"
    statuses = statuses if isinstance(statuses, list) else statuses.split(",")
    for status in statuses:
        if status not in (*STATUSES, "trash", "auto-draft", "inherit", "any"):
            raise invalid("status", "rest_not_in_enum", guess("status[0] is not one of the post statuses."))
    statuses = statuses + (STATUSES if "any" in statuses else [])
    query = params(
        call.query,
        search=str,
        sticky=bool,
        page=int,
        categories=list,
        tags=list,
        categories_exclude=list,
        tags_exclude=list,
    )
    posts = [post for post in narrow(call, store.all(POSTS), "author") if post["status"] in statuses]
    posts = [post for post in posts if query.get("sticky") in (None, post["sticky"])]
    for base in TERMS:
        posts = [post for post in posts if not query.get(base) or set(query[base]) & set(post[base])]
        posts = [post for post in posts if not set(query.get(f"{base}_exclude", [])) & set(post[base])]
    for word in query.get("search", "").split():
        posts = [post for post in posts if contains(post, word, "title", "content", "excerpt")]
    if call.query.get("orderby") == "relevance":
        if not query.get("search"):
            raise error(400, "rest_no_search_term_defined", "You need to define a search term to order by relevance.")
        posts = [post | {"relevance": (contains(post, query["search"], "title"), post["date"])} for post in posts]
    sorts = ("author", "date", "id", "include", "modified", "parent", "relevance", "slug", "include_slugs", "title")
    page = page_of(call, posts, {name: name for name in sorts}, "date", "desc")
    if posts and not page and query.get("page", 1) > 1:
        message = "The page number requested is larger than the number of pages available."
        raise error(400, "rest_post_invalid_page_number", message)
    return 200, [post_view(store, post, editing(call)) for post in page]


@rules.route("GET", f"{V2}/posts/{{id}}", query=["context"])
def get_post(call, store):
    return 200, post_view(store, post_of(call, store), editing(call))


@rules.route("POST", f"{V2}/posts")
def create_post(call, store):
    changes, settings = post_changes(call, store), store.get(SETTINGS)
    blank = dict.fromkeys(("title", "content", "excerpt", "slug", "password", "template"), "")
    blank |= {"id": next_id(store, "post"), "status": "draft", "undated": True, "author": ADMIN["author"]}
    blank |= {"featured_media": 0, "sticky": False, "format": "standard", "categories": [], "tags": [], "revisions": []}
    blank |= {"comment_status": settings["default_comment_status"], "ping_status": settings["default_ping_status"]}
    return created(post_view(store, save_post(store, blank, changes), edit=True))


@rules.route("POST", f"{V2}/posts/{{id}}")
def update_post(call, store):
    changes = post_changes(call, store)
    return 200, post_view(store, save_post(store, post_of(call, store), changes), edit=True)


@rules.route("DELETE", f"{V2}/posts/{{id}}")
def delete_post(call, store):
    post = post_of(call, store)
    # The post of a comment that was never read is only a guess, too weak to cascade on.
    comments = [c for c in store.all(COMMENTS) if c["post"] == post["id"] and not c.get("unseen")]
    if forced(call):
        view = post_view(store, post, edit=True)
        for comment in comments:
            store.delete(COMMENTS, comment["id"])
        store.delete(POSTS, post["id"])
        return deleted(view)
    if post["status"] == "trash":
        raise error(410, "rest_already_trashed", "The post has already been deleted.", recorded=True)
    for comment in comments:
        store.put(COMMENTS, comment | {"status": "post-trashed"})
    post = save_post(store, post, {"status": "trash", "slug": post["slug"] + "__trashed"})
    return 200, post_view(store, post, edit=True)


# Comments


def comment_of(call, store):
    return found(call, store, COMMENTS, "rest_comment_invalid_id", "Invalid comment ID.")


def comment_view(store, comment, edit=False):
    number = comment["id"]
    mark = guess if comment.get("unseen") else lambda value: value  # What follows from a guess is a guess.
    digest = hashlib.md5(comment["author_email"].lower().encode()).hexdigest()
    avatar = f"http://{int(digest[0], 16) % 3}.gravatar.com/avatar/{digest}"
    view = pick(comment, "id", "post", "parent", "author", "author_name", "author_url", "date", "status")
    view |= {"date_gmt": comment["date"], "type": "comment", "meta": []}
    view["content"] = {"rendered": mark(paragraphs(comment["content"]))}
    post = store.get(POSTS, comment["post"])
    view["link"] = mark(f"{permalink(post) if post else SITE}#comment-{number}")
    view["author_avatar_urls"] = {size: mark(f"{avatar}?s={size}&d=mm&r=g") for size in ("24", "48", "96")}
    if edit:
        view |= pick(comment, "author_email", *CLIENT)
        view["content"]["raw"] = comment["content"]
    links = {"self": link(f"comments/{number}"), "collection": link("comments")}
    if comment["author"]:
        links["author"] = link(f"users/{comment['author']}", embeddable=True)
    links["up"] = [{"embeddable": True, "post_type": "post", "href": mark(f"{API}/posts/{comment['post']}")}]
    if comment["parent"]:
        links["in-reply-to"] = link(f"comments/{comment['parent']}", embeddable=True)
    if any(reply["status"] in ("approved", "hold") for reply in store.all(COMMENTS, parent=number)):
        links["children"] = link(f"comments?parent={number}", embeddable=True)
    return view | {"_links": links}


def comment_changes(call):
    sent = params(call.body, post=int, parent=int, author=int, author_name=str, author_email=str, author_url=str)
    if sent.get("author_email") and not re.fullmatch(r"[^@\s]+@[^@\s]+\.[^@\s]+", sent["author_email"]):
        raise invalid("author_email", "rest_invalid_email", "Invalid email address.")
    if sent.get("author"):
        if sent["author"] != ADMIN["author"]:
            raise error(400, "rest_comment_author_invalid", "Invalid comment author ID.")
        sent = ADMIN | sent
    if status := COMMENT_STATUS.get(params(call.body, status=str).get("status")):
        sent["status"] = status
    return sent | sent_date(call.body) | {key: text.strip() for key, text in texts(call.body, "content").items()}


def require_content(comment):
    if not comment.get("content"):
        raise error(400, "rest_comment_content_invalid", "Invalid comment content.")


@rules.route("GET", f"{V2}/comments", query=[*LIST_KEYS, "offset", "status", "parent", "author", "after", "before"])
def list_comments(call, store):
    status = call.query.get("status", "approve")
    statuses = {"approve": ["approved"], "approved": [], "all": ["approved", "hold"]}.get(status, [status])
    comments = [comment for comment in store.all(COMMENTS) if status == "any" or comment["status"] in statuses]
    if any(comment.get("unseen") for comment in comments) and pick(call.query, "post", "search", "after", "before"):
        call.uncertain()  # These filters would test members that no record shows.
    comments = narrow(call, comments, "post", "parent", "author")
    search = call.query.get("search", "")
    comments = [c for c in comments if contains(c, search, "content", "author_name", "author_email", "author_url")]
    sorts = {name: name for name in ("date", "date_gmt", "id", "include", "post", "parent", "type")}
    page = page_of(call, comments, sorts | {"date_gmt": "date"}, "date_gmt", "desc")
    return 200, [comment_view(store, comment, editing(call)) for comment in page]


@rules.route("GET", f"{V2}/comments/{{id}}", query=["context"])
def get_comment(call, store):
    return 200, comment_view(store, comment_of(call, store), editing(call))


@rules.route("POST", f"{V2}/comments")
def create_comment(call, store):
    sent = comment_changes(call)
    if (post := store.get(POSTS, sent.get("post", 0))) is None:
        message = "Sorry, you are not allowed to create this comment without a post."
        raise error(403, "rest_comment_invalid_post_id", message)
    if post["status"] in ("draft", "trash"):
        message = "Sorry, you are not allowed to create a comment on this post."
        raise error(403, f"rest_comment_{post['status']}_post", message, recorded=post["status"] == "draft")
    if post["comment_status"] != "open":
        raise error(403, "rest_comment_closed", "Sorry, comments are closed for this item.")
    require_content(sent)
    comment = {"parent": 0, "author": 0, "author_name": "", "author_email": "", "author_url": ""} | CLIENT | sent
    if not any(comment[key] for key in ADMIN):
        comment |= ADMIN
    if not (comment["author_name"] and comment["author_email"]):
        message = "Creating a comment requires valid author name and email values."
        raise error(400, "rest_comment_author_data_required", message)
    earlier = store.all(COMMENTS, **pick(comment, "author_name", "author_email"))
    earlier = [other for other in earlier if other["status"] != "trash" and not other.get("unseen")]
    if any(all(other[key] == comment[key] for key in ("post", "parent", "content")) for other in earlier):
        message = "Duplicate comment detected; it looks as though you&#8217;ve already said that!"
        raise error(409, "comment_duplicate", message)
    # A visitor is moderated until one of their comments has been approved.
    trusted = comment["author"] or any(other["status"] == "approved" for other in earlier)
    defaults = {"id": next_id(store, "comment"), "status": "approved" if trusted else "hold"}
    comment = defaults | {"date": store.now(like=STAMP)} | comment
    return created(comment_view(store, store.put(COMMENTS, comment), edit=True))


@rules.route("POST", f"{V2}/comments/{{id}}")
def update_comment(call, store):
    old, sent = comment_of(call, store), comment_changes(call)
    if "post" in sent and store.get(POSTS, sent["post"]) is None:
        raise error(403, "rest_comment_invalid_post_id", "Invalid post ID.")
    comment = old | sent
    require_content(comment)
    if params(call.body, status=str).get("status") in ("untrash", "unspam"):
        comment["status"] = old.get("former_status", "hold")
    elif comment["status"] != old["status"]:
        comment["former_status"] = old["status"]
    return 200, comment_view(store, store.put(COMMENTS, comment), edit=True)


@rules.route("DELETE", f"{V2}/comments/{{id}}")
def delete_comment(call, store):
    comment = comment_of(call, store)
    if forced(call):
        view = comment_view(store, comment, edit=True)
        for reply in store.all(COMMENTS, parent=comment["id"]):
            store.put(COMMENTS, reply | {"parent": comment["parent"]})
        store.delete(COMMENTS, comment["id"])
        return deleted(view)
    if comment["status"] == "trash":
        raise error(410, "rest_already_trashed", "The comment has already been trashed.")
    comment |= {"status": "trash", "former_status": comment["status"]}
    return 200, comment_view(store, store.put(COMMENTS, comment), edit=True)


# Settings and batches


@rules.route("GET", f"{V2}/settings")
def get_settings(call, store):
    return 200, store.get(SETTINGS)


@rules.route("POST", f"{V2}/settings")
def update_settings(call, store):
    kinds = {name: int if value is None else type(value) for name, value in rules.capture[4].answer.items()}
    sent = params(call.body, **kinds | {"default_ping_status": OPEN, "default_comment_status": OPEN})
    for name, text in pick(sent, "title", "description").items():  # These two are stored as HTML.
        sent[name] = escape(text).replace("'", "&#039;").replace('"', "&quot;")
    store.put(SETTINGS, store.get(SETTINGS) | sent)
    return 200, store.get(SETTINGS)


def batch_response(call, request):
    path = request.get("path", "")
    if not (route := re.fullmatch(r"/wp/v2/(posts|categories|tags)(/\d+)?(\?.*)?", path)):
        body = {"code": "rest_batch_not_allowed", "message": "The requested route does not support batch requests."}
        return {"body": body | {"data": {"status": 400}}, "status": guess(400), "headers": guess([])}
    method = "DELETE" if request.get("method") == "DELETE" else "POST"  # PUT and PATCH are other names for POST.
    status, body = call.send(method, "/wp-json" + path, request.get("body"))
    headers = {"Location": body["_links"]["self"][0]["href"]} if status == 201 else {}
    headers["Allow"] = guess("GET, POST, PUT, PATCH, DELETE") if route[2] else "GET, POST"
    return {"body": body, "status": status, "headers": headers}


@rules.route("POST", "/wp-json/batch/v1")
def batch(call, store):
    if not isinstance(call.body, dict) or not isinstance(requests := call.body.get("requests"), list):
        raise missing("requests")
    if len(requests) > 25:
        raise invalid("requests", "rest_too_many_items", "requests must contain at most 25 items.")
    return 207, {"responses": [batch_response(call, request) for request in requests]}
