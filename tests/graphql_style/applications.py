"""Three small GraphQL applications in the manners that real ones have, run by graphql-core's own executor."""

import base64
import operator
import random
import uuid

from builder import Capture
from graphql import GraphQLError, build_schema, graphql_sync


class Application:
    """Its public methods are the root fields. Each call is also added to `capture`."""

    SCHEMA = ""
    PATH = "/graphql"

    def __init__(self):
        self.schema, self.capture = build_schema(self.SCHEMA), Capture()

    def answer(self, body):
        variables, name = body.get("variables"), body.get("operationName")
        return graphql_sync(self.schema, body["query"], self, None, variables, name).formatted

    def __call__(self, query, **variables):
        body = {"query": query, "variables": variables}
        answer = self.answer(body)
        self.capture.post(self.PATH, body, answer, 200)
        return answer.get("data")


def global_id(type_, number):
    return base64.b64encode(f"{type_}:{number}".encode()).decode()


def connection(nodes, first=None, after=None):
    start = int(base64.b64decode(after).rpartition(b":")[2]) + 1 if after else 0
    page = nodes[start:][:first]
    edges = [{"node": node, "cursor": global_id("arrayconnection", start + n)} for n, node in enumerate(page)]
    info = {"hasNextPage": start + len(page) < len(nodes), "endCursor": edges[-1]["cursor"] if edges else None}
    return {"edges": edges, "nodes": page, "pageInfo": info, "totalCount": len(nodes)}


class Tracker(Application):
    """Relay: global ids, connections, one input for each mutation, and payloads with userErrors."""

    SCHEMA = """
    interface Node { id: ID! }
    type User implements Node { id: ID!, login: String!, name: String! }
    type Label implements Node { id: ID!, name: String! }
    type Comment implements Node { id: ID!, body: String! }
    enum State { OPEN CLOSED }
    type Issue implements Node {
      id: ID!, title: String!, body: String!, state: State!, secretScore: Int, assignee: User
      labels: [Label!]!, comments(first: Int, after: String): CommentConnection!
    }
    type PageInfo { hasNextPage: Boolean!, endCursor: String }
    type IssueEdge { node: Issue!, cursor: String! }
    type IssueConnection { edges: [IssueEdge!]!, nodes: [Issue!]!, pageInfo: PageInfo!, totalCount: Int! }
    type CommentConnection { nodes: [Comment!]!, totalCount: Int! }
    type UserError { field: [String!], message: String! }
    type IssuePayload { issue: Issue, userErrors: [UserError!]!, clientMutationId: String }
    type CommentPayload { comment: Comment, userErrors: [UserError!]! }
    type DeletePayload { deletedId: ID, userErrors: [UserError!]! }
    input CreateInput { title: String!, body: String, assigneeId: ID, clientMutationId: String }
    input UpdateInput { id: ID!, title: String, body: String, assigneeId: ID }
    input IssueInput { issueId: ID! }
    input LabelsInput { issueId: ID!, labelIds: [ID!]! }
    input CommentInput { issueId: ID!, body: String! }
    type Query {
      node(id: ID!): Node, viewer: User!, user(login: String!): User, users: [User!]!, labels: [Label!]!
      issue(id: ID!): Issue, issues(first: Int, after: String, states: [State!]): IssueConnection!
    }
    type Mutation {
      issueCreate(input: CreateInput!): IssuePayload!, issueUpdate(input: UpdateInput!): IssuePayload!
      closeIssue(input: IssueInput!): IssuePayload!, addLabelsToIssue(input: LabelsInput!): IssuePayload!
      removeLabelsFromIssue(input: LabelsInput!): IssuePayload!
      addComment(input: CommentInput!): CommentPayload!, issueDelete(id: ID!): DeletePayload!
    }
    """

    def __init__(self):
        super().__init__()
        self.nodes, self.counts = {}, {}
        for login in "ada", "bo", "cy":
            self._add("User", login=login, name=f"{login.title()} Example")
        for name in "bug", "docs", "idea":
            self._add("Label", name=name)
        for number, title in enumerate(["Leak", "Typo", "Slow start", "Dark mode", "Crash"], 1):
            issue = self._issue(title, f"About {title.lower()}", global_id("User", number % 3 + 1))
            issue["labels"] += self._all("Label")[: number % 3]
            issue["notes"] += [self._add("Comment", body=f"Note {n} on {title}") for n in range(number % 3)]
        self._all("Issue")[1]["state"] = "CLOSED"

    def _add(self, type_, **fields):
        self.counts[type_] = self.counts.get(type_, 0) + 1
        id_ = global_id(type_, self.counts[type_])
        return self.nodes.setdefault(id_, {"__typename": type_, "id": id_, **fields})

    def _all(self, type_):
        return [node for node in self.nodes.values() if node["__typename"] == type_]

    def _issue(self, title, body, assignee):
        issue = self._add("Issue", title=title, body=body, state="OPEN", labels=[], notes=[], secretScore=7)
        issue["assignee"] = self.nodes.get(assignee)
        issue["comments"] = lambda _, **page: connection(issue["notes"], **page)
        return issue

    def node(self, _, id):
        return self.nodes.get(id)

    issue = node

    def viewer(self, _):
        return self._all("User")[0]

    def user(self, _, login):
        return next((user for user in self._all("User") if user["login"] == login), None)

    def users(self, _):
        return self._all("User")

    def labels(self, _):
        return self._all("Label")

    def issues(self, _, states=None, **page):
        return connection([issue for issue in self._all("Issue") if not states or issue["state"] in states], **page)

    def issueCreate(self, _, input):
        echo = {"clientMutationId": input.get("clientMutationId")}
        if any(issue["title"] == input["title"] for issue in self._all("Issue")):
            return {"userErrors": [{"field": ["title"], "message": "Title is already taken"}], **echo}
        issue = self._issue(input["title"], input.get("body", ""), input.get("assigneeId"))
        return {"issue": issue, "userErrors": [], **echo}

    def _change(self, id_, change):
        if id_ not in self.nodes:
            return {"userErrors": [{"field": ["id"], "message": "Issue does not exist"}]}
        self.nodes[id_].update(change(self.nodes[id_]))
        return {"issue": self.nodes[id_], "userErrors": []}

    def issueUpdate(self, _, input):
        assignee = {"assignee": self.nodes.get(input["assigneeId"])} if "assigneeId" in input else {}
        return self._change(input["id"], lambda _: input | assignee)

    def closeIssue(self, _, input):
        return self._change(input["issueId"], lambda _: {"state": "CLOSED"})

    def addLabelsToIssue(self, _, input):
        named = [self.nodes[id_] for id_ in input["labelIds"]]
        return self._change(
            input["issueId"], lambda i: {"labels": i["labels"] + [n for n in named if n not in i["labels"]]}
        )

    def removeLabelsFromIssue(self, _, input):
        ids = input["labelIds"]
        return self._change(input["issueId"], lambda i: {"labels": [n for n in i["labels"] if n["id"] not in ids]})

    def addComment(self, _, input):
        self.nodes[input["issueId"]]["notes"].append(comment := self._add("Comment", body=input["body"]))
        return {"comment": comment, "userErrors": []}

    def issueDelete(self, _, id):
        return {"deletedId": self.nodes.pop(id)["id"], "userErrors": []}


def issue(number):
    return global_id("Issue", number)


ERRORS = "userErrors { field message }"
ISSUE = (
    "id title body state assignee { id login } labels { id name } comments(first: 10) { totalCount nodes { id body } }"
)
ISSUES = """query Issues($after: String) { issues(first: 3, after: $after) {
  totalCount edges { cursor node { ...Row } } pageInfo { hasNextPage endCursor } } }
fragment Row on Issue { id title state assignee { id name } }"""
OPEN_ISSUE = f"query Issue($id: ID!) {{ issue(id: $id) {{ __typename {ISSUE} }} }}"
CREATE_ISSUE = (
    f"mutation($input: CreateInput!) {{ issueCreate(input: $input) {{ issue {{ id }} clientMutationId {ERRORS} }} }}"
)
UPDATE_ISSUE = f"mutation($input: UpdateInput!) {{ issueUpdate(input: $input) {{ issue {{ id title }} {ERRORS} }} }}"
CLOSE_ISSUE = "mutation($input: IssueInput!) { closeIssue(input: $input) { issue { id state } } }"
LABEL = "mutation($input: LabelsInput!) { addLabelsToIssue(input: $input) { issue { id labels { id } } } }"
UNLABEL = LABEL.replace("addLabelsTo", "removeLabelsFrom")
COMMENT = f"mutation($input: CommentInput!) {{ addComment(input: $input) {{ comment {{ id body }} {ERRORS} }} }}"
DELETE_ISSUE = f"mutation($id: ID!) {{ issueDelete(id: $id) {{ deletedId {ERRORS} }} }}"


def used_tracker():
    app = Tracker()

    def walk():
        page = app(ISSUES)["issues"]["pageInfo"]
        while page["hasNextPage"]:
            page = app(ISSUES, after=page["endCursor"])["issues"]["pageInfo"]

    app("{ viewer { id login } users { id login name } labels { id name } }")
    walk()
    app("{ issues(first: 10, states: [OPEN]) { nodes { id title } } }")
    app('{ user(login: "bo") { id name } }')
    app("query($id: ID!) { node(id: $id) { id ... on Issue { title } } }", id=issue(1))
    for number in 1, 2, 3, 4, 99:
        app(OPEN_ISSUE, id=issue(number))
    for number, (title, user) in enumerate([("Flaky test", 2), ("Old logo", 3)], 1):
        values = {"title": title, "body": f"See {title}", "assigneeId": global_id("User", user)}
        id_ = app(CREATE_ISSUE, input=values | {"clientMutationId": f"m{number}"})["issueCreate"]["issue"]["id"]
        app(OPEN_ISSUE, id=id_)
        app(UPDATE_ISSUE, input={"id": id_, "title": f"{title} again", "assigneeId": global_id("User", 1)})
        app(COMMENT, input={"issueId": id_, "body": f"Seen {number} times"})
        app(LABEL, input={"issueId": id_, "labelIds": [global_id("Label", number)]})
        app(LABEL, input={"issueId": id_, "labelIds": [global_id("Label", 3)]})
        app(OPEN_ISSUE, id=id_)
        app(UNLABEL, input={"issueId": id_, "labelIds": [global_id("Label", 3)]})
        app(CLOSE_ISSUE, input={"issueId": id_})
        app(OPEN_ISSUE, id=id_)
        walk()
    app(CREATE_ISSUE, input={"title": "Leak", "body": "Again", "assigneeId": global_id("User", 1)})
    app(UPDATE_ISSUE, input={"id": issue(99), "title": "Nothing"})
    for number in 6, 7:
        app(DELETE_ISSUE, id=issue(number))
        app(OPEN_ISSUE, id=issue(number))
    walk()
    return app


class Library(Application):
    """Hasura: whole numbers for ids, `where`, `order_by`, `_set`, `returning` and aggregates."""

    PATH = "/v1/graphql"
    SCHEMA = """
    scalar Any
    type authors { id: Int!, name: String!, books: [books!]! }
    type books { id: Int!, title: String!, year: Int!, lent: Boolean!, author_id: Int!, author: authors! }
    type Count { count: Int! }
    type books_aggregate { aggregate: Count! }
    type books_mutation_response { affected_rows: Int!, returning: [books!]! }
    type Query {
      authors: [authors!]!, books(where: Any, order_by: Any, limit: Int, offset: Int): [books!]!
      books_by_pk(id: Int!): books, books_aggregate(where: Any): books_aggregate!
    }
    type Mutation {
      insert_books_one(object: Any!): books, insert_books(objects: Any!): books_mutation_response
      update_books_by_pk(pk_columns: Any!, _set: Any): books
      update_books(where: Any!, _set: Any): books_mutation_response
      delete_books_by_pk(id: Int!): books, delete_books(where: Any!): books_mutation_response
    }
    """
    TESTS = {  # noqa: RUF012
        "_eq": operator.eq,
        "_neq": operator.ne,
        "_gt": operator.gt,
        "_lte": operator.le,
        "_in": lambda held, given: held in given,
        "_ilike": lambda held, given: given.strip("%").lower() in held.lower(),
    }

    def __init__(self):
        super().__init__()
        self.rows, self.last = [], 0
        self.people = [{"id": id_, "name": name} for id_, name in enumerate(["Woolf", "Borges", "Lem"], 1)]
        for person in self.people:
            person["books"] = lambda _, id_=person["id"]: self._where({"author_id": {"_eq": id_}})
        for title, year, author in ("Orlando", 1928, 1), ("Solaris", 1961, 3), ("Aleph", 1949, 2), ("Fiasco", 1986, 3):
            self.insert_books_one(None, {"title": title, "year": year, "author_id": author})

    def _where(self, where):
        return [row for row in self.rows if self._holds(row, where or {})]

    def _holds(self, row, where):
        if "_or" in where:
            return any(self._holds(row, branch) for branch in where["_or"])
        return all(self.TESTS[test](row[name], given) for name in where for test, given in where[name].items())

    def authors(self, _):
        return self.people

    def books(self, _, where=None, order_by=None, limit=None, offset=0):
        rows = self._where(where)
        for name, direction in (order_by or {}).items():
            rows.sort(key=operator.itemgetter(name), reverse=direction == "desc")
        return rows[offset:][:limit]

    def books_by_pk(self, _, id):
        return next((row for row in self.rows if row["id"] == id), None)

    def books_aggregate(self, _, where=None):
        return {"aggregate": {"count": len(self._where(where))}}

    def insert_books_one(self, _, object):
        if any(row["title"] == object["title"] for row in self.rows):
            message = 'Uniqueness violation. duplicate key value violates unique constraint "books_title_key"'
            raise GraphQLError(message, extensions={"code": "constraint-violation"})
        self.last += 1
        self.rows.append(row := {"id": self.last, "lent": False, **object})
        row["author"] = lambda _: self.people[row["author_id"] - 1]
        return row

    def insert_books(self, _, objects):
        return {"affected_rows": len(objects), "returning": [self.insert_books_one(_, values) for values in objects]}

    def update_books_by_pk(self, _, pk_columns, _set):
        return next(iter(self.update_books(_, {"id": {"_eq": pk_columns["id"]}}, _set)["returning"]), None)

    def update_books(self, _, where, _set):
        for row in (rows := self._where(where)):
            row.update(_set)
        return {"affected_rows": len(rows), "returning": rows}

    def delete_books_by_pk(self, _, id):
        return next(iter(self.delete_books(_, {"id": {"_eq": id}})["returning"]), None)

    def delete_books(self, _, where):
        rows = self._where(where)
        self.rows = [row for row in self.rows if row not in rows]
        return {"affected_rows": len(rows), "returning": rows}


BOOKS = "{ books { id title year lent author { id name } } books_aggregate { aggregate { count } } }"


def used_library():
    app = Library()
    app(BOOKS)
    app("{ authors { id name books { id title author_id } } }")
    app("{ books(where: {year: {_gt: 1940}}, order_by: {title: asc}, limit: 2, offset: 1) { id title } }")
    app("{ a: books_by_pk(id: 2) { title year } b: books_by_pk(id: 77) { title } }")
    for title, year, author in ("Waves", 1931, 1), ("Eden", 1959, 3):
        values = {"title": title, "year": year, "author_id": author}
        id_ = app("mutation($o: Any!) { insert_books_one(object: $o) { id } }", o=values)["insert_books_one"]["id"]
        app(BOOKS)
        app(f"mutation {{ update_books_by_pk(pk_columns: {{id: {id_}}}, _set: {{year: {year + 1}}}) {{ id year }} }}")
        app(f"mutation {{ update_books(where: {{id: {{_eq: {id_}}}}}, _set: {{lent: true}}) {{ affected_rows }} }}")
        app(BOOKS)
    app('mutation { insert_books_one(object: {title: "Aleph", year: 2000, author_id: 1}) { id } }')
    several = '[{title: "Sand", year: 1975, author_id: 2}, {title: "Flush", year: 1933, author_id: 1}]'
    app(f"mutation {{ insert_books(objects: {several}) {{ affected_rows returning {{ id title }} }} }}")
    app("{ authors { id books { id } } }")
    app("mutation { update_books_by_pk(pk_columns: {id: 77}, _set: {year: 1}) { id } }")
    app("mutation { delete_books_by_pk(id: 5) { id title } }")
    app(BOOKS)
    app("mutation { delete_books(where: {lent: {_eq: true}}) { affected_rows } }")
    app(BOOKS)
    return app


class Planner(Application):
    """Handwritten: UUIDs, plain arguments, flags for answers, a union for errors, settings, and a search."""

    SCHEMA = """
    type Place { city: String!, zip: String! }
    type Project { id: ID!, name: String!, tasks: [Task!]! }
    type Task { id: ID!, text: String!, done: Boolean!, place: Place, project: Project! }
    type NameTakenError { message: String! }
    union ProjectResult = Project | NameTakenError
    union Found = Project | Task
    type Settings { theme: String!, pageSize: Int! }
    input PlaceInput { city: String!, zip: String! }
    type Query {
      projects: [Project!]!, task(id: ID!): Task!, tasks(projectId: ID, text: String): [Task!]!
      settings: Settings!, search(term: String!): [Found!]!, version: String!
    }
    type Mutation {
      createProject(name: String!): ProjectResult!, addTask(projectId: ID!, text: String!, place: PlaceInput): Task!
      toggleTask(id: ID!): Boolean!, removeTask(id: ID!): Boolean!, updateSettings(theme: String!): Settings!
      sendReminder(email: String!): Boolean!
    }
    """

    def __init__(self):
        super().__init__()
        self.random, self.boards, self.todo = random.Random(1), [], []
        self.preferences = {"theme": "light", "pageSize": 20}
        for name, texts in ("Home", ["Paint the door", "Fix the tap"]), ("Work", ["Write the report"]):
            project = self.createProject(None, name)
            for text in texts:
                self.addTask(None, project["id"], text, {"city": f"{name}town", "zip": f"Z{len(text)}"})

    def _id(self):
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def projects(self, _):
        return self.boards

    def task(self, _, id):
        if found := [task for task in self.todo if task["id"] == id]:
            return found[0]
        raise GraphQLError(f"No task {id}", extensions={"code": "NOT_FOUND"})

    def tasks(self, _, projectId=None, text=""):
        return [task for task in self.todo if projectId in (None, task["project"]["id"]) and text in task["text"]]

    def settings(self, _):
        return self.preferences

    def search(self, _, term):
        return [found for found in self.boards + self.todo if term in found.get("name", found.get("text"))]

    def version(self, _):
        return "4.2"

    def createProject(self, _, name):
        if any(project["name"] == name for project in self.boards):
            return {"__typename": "NameTakenError", "message": f"{name} is taken"}
        self.boards.append(project := {"__typename": "Project", "id": self._id(), "name": name})
        project["tasks"] = lambda _: self.tasks(_, project["id"])
        return project

    def addTask(self, _, projectId, text, place=None):
        project = next(project for project in self.boards if project["id"] == projectId)
        task = {"__typename": "Task", "id": self._id(), "text": text, "done": False, "place": place, "project": project}
        self.todo.append(task)
        return task

    def toggleTask(self, _, id):
        self.task(_, id)["done"] ^= True
        return True

    def removeTask(self, _, id):
        self.task(_, id)
        self.todo = [task for task in self.todo if task["id"] != id]
        return True

    def updateSettings(self, _, theme):
        self.preferences["theme"] = theme
        return self.preferences

    def sendReminder(self, _, email):
        return True


TASKS = "{ tasks { id text done place { city } project { id } } }"
TASK = "query($id: ID!) { task(id: $id) { id text done place { zip } } }"
NEW_PROJECT = """mutation($name: String!) { createProject(name: $name) {
  __typename ... on Project { id name } ... on NameTakenError { message } } }"""
ADD_TASK = (
    "mutation($in: ID!, $text: String!, $at: PlaceInput) { addTask(projectId: $in, text: $text, place: $at) { id } }"
)
SEARCH = (
    "query($term: String!) { search(term: $term) { __typename ... on Project { id name } ... on Task { id text } } }"
)


def used_planner():
    app = Planner()
    app("{ version settings { theme pageSize } projects { __typename id name tasks { __typename id } } }")
    first = app(TASKS)["tasks"][0]
    app(TASK, id=first["id"])
    app("query($in: ID) { tasks(projectId: $in) { id } }", **{"in": first["project"]["id"]})
    app('{ tasks(text: "Fix") { id text } }')
    app('{ tasks(text: "report") { id text } }')
    app(SEARCH, term="or")
    for name, theme in ("Garden", "dark"), ("Club", "sepia"):
        project = app(NEW_PROJECT, name=name)["createProject"]["id"]
        place = {"city": f"{name}ville", "zip": f"Z{name}"}
        id_ = app(ADD_TASK, **{"in": project, "text": f"Plan the {name}", "at": place})["addTask"]["id"]
        app(TASKS)
        for _ in range(2):
            app("mutation($id: ID!) { toggleTask(id: $id) }", id=id_)
            app(TASK, id=id_)
        app("{ projects { id name tasks { id } } }")
        app("mutation($id: ID!) { removeTask(id: $id) }", id=id_)
        app(TASK, id=id_)
        app("mutation($theme: String!) { updateSettings(theme: $theme) { theme } }", theme=theme)
        app("{ settings { theme } }")
    app(NEW_PROJECT, name="Home")
    app('mutation { sendReminder(email: "ada@example.com") }')
    app(TASKS)
    return app
