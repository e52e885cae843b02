"""Run by test_gql.py in gql's own virtualenv, with the URL of the tracker's copy. Prints what it was told."""

import json
import sys

from gql import Client, GraphQLRequest
from gql.dsl import DSLMutation, DSLQuery, DSLSchema, dsl_gql
from gql.transport.exceptions import TransportError
from gql.transport.requests import RequestsHTTPTransport

PAGE = """query($after: String) {
  issues(first: 2, after: $after) { nodes { title } pageInfo { hasNextPage endCursor } }
}"""


def main(url):
    told = {"titles": []}
    client = Client(transport=RequestsHTTPTransport(url), fetch_schema_from_transport=True)
    with client as session:
        schema = DSLSchema(client.schema)
        user = session.execute(dsl_gql(DSLQuery(schema.Query.viewer.select(schema.User.id))))["viewer"]["id"]
        create = schema.Mutation.issueCreate(input={"title": "From gql", "body": "Hello", "assigneeId": user})
        create.select(
            schema.IssuePayload.issue.select(schema.Issue.title, schema.Issue.assignee.select(schema.User.login))
        )
        told["created"] = session.execute(dsl_gql(DSLMutation(create)))["issueCreate"]["issue"]

        page = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            issues = session.execute(GraphQLRequest(PAGE, variable_values={"after": page["endCursor"]}))["issues"]
            told["titles"] += [node["title"] for node in issues["nodes"]]
            page = issues["pageInfo"]

        told["batch"] = session.execute_batch([GraphQLRequest("{ viewer { name } }"), GraphQLRequest("{ __typename }")])
        try:
            session.execute(GraphQLRequest("{ issues(first: 1) { nodes { secretScore } } }"))
        except TransportError as error:
            told["refused"] = str(error)
    print(json.dumps(told))


if __name__ == "__main__":
    main(sys.argv[1])
