"""Fills a random application, and records it as docs/recording.md advises."""

from builder import StrictCapture as Capture
from properties.application import Application
from properties.blueprint import Blueprint, Kind
from properties.user import Call, User

START, STEP = 1_767_225_600, 10  # When the builder's first record starts, and how far apart they are.
DAY = 86_400


def filled(plan: Blueprint, seed: int) -> Application:
    """The application as it is before a recording, and before a trial. Its fourth parent has no child."""
    app = Application(plan, now=START - 90 * DAY)

    def send(call: Call) -> None:
        app.now += DAY + 61
        assert app.request(call.method, call.url, call.body)[0] < 300

    user = User(app, send, f"fill {seed}")
    for flag in True, False, False, True, False:
        user.create(plan.parent, **{plan.parent.flag: flag})
    parents = app.rows(plan.parent)
    for number, owner in enumerate([1, 0, 2, 0, 4, 1, 0, 2, 0]):
        link = {plan.link: parents[owner]["id"]} if plan.is_linked(plan.child) else {}
        user.create(plan.child, **link, **{plan.child.flag: number % 3 == 1})
    for row in app.rows(plan.child)[2:8:3] if plan.actions else []:
        user.act(row, plan.actions[0])
    return app


def record(plan: Blueprint, seed: int) -> Capture:
    app, capture = filled(plan, seed), Capture()
    app.now = START

    def send(call: Call) -> None:
        status, answer = app.request(call.method, call.url, call.body)
        capture.add(call.method, call.url, body=call.body, answer=answer, status=status)
        app.now += STEP

    user = User(app, send, f"record {seed}")
    _browse(user)
    for kind in plan.kinds:
        _create_and_update(user, kind)
        _repeat_a_label(user, kind)
    if plan.actions:
        _act(user)
    if plan.has_bulk_calls:
        _work_in_bulk(user)
    if plan.is_linked(plan.child):
        _try_the_reference(user)
    for kind in reversed(plan.kinds):
        _delete(user, kind)
    for changes in {"theme": "dark", "quota": 40}, {"digest": False}:
        user.settings(**changes)
        user.settings()
    return capture


def _browse(user: User) -> None:
    plan, parents = user.plan, user.app.rows(user.plan.parent)
    user.settings()
    for kind in plan.kinds:
        user.browse(kind)
        for row in [*user.app.rows(kind)[:3], user.absent]:
            user.open(kind, row)
    for parent in [parents[0], parents[1], parents[3], user.absent] if plan.has_nested_list else []:
        user.open_children(parent)
    for size, page in [(2, 1), (2, 2), (4, 3)] if plan.paging else []:
        user.turn_to_page(plan.child, size, page)
    for parent, flag in zip(parents, [True, False] if plan.has_filters else [], strict=False):
        user.browse(plan.child, **{plan.link: parent["id"]})
        user.browse(plan.child, **{plan.child.flag: flag})


def _read_lists(user: User) -> None:
    for kind in user.plan.kinds:
        user.browse(kind)
    if user.plan.has_nested_list:
        user.open_children(user.app.rows(user.plan.parent)[0])


def _create_and_update(user: User, kind: Kind) -> None:
    for flag in True, False:
        user.create(kind, **{kind.flag: flag})
        user.open(kind, user.app.rows(kind)[-1])
        _read_lists(user)
    rows = user.app.rows(kind)
    # The labels move their rows to either end of a list that is sorted by label.
    for row, changes in [
        (rows[0], {kind.label: "Zinc yard east", kind.number: 951}),
        (rows[-1], {kind.text: "Rewritten since.", kind.flag: True}),
        (rows[1], {kind.label: "Able yard west", kind.flag: not rows[1][kind.flag]}),
    ]:
        user.update(kind, row, changes)
        user.open(kind, row)
        _read_lists(user)


def _repeat_a_label(user: User, kind: Kind) -> None:
    first, second, third = user.app.rows(kind)[:3]
    user.create(kind, **{kind.label: third[kind.label]})
    user.browse(kind)
    user.update(kind, second, {kind.label: first[kind.label]})
    _read_lists(user)


def _act(user: User) -> None:
    """The third call of each verb finds its work done, which tells setting from toggling."""
    child = user.plan.child
    first, second = user.app.rows(child)[:2]
    for verb in user.plan.actions:
        for row in first, second, second:
            user.act(row, verb)
            user.open(child, row)
        user.browse(child)


def _work_in_bulk(user: User) -> None:
    child, link = user.plan.child, user.plan.link
    for size in 2, 3:
        user.create_many([user.members(child) for _ in range(size)])
        _read_lists(user)
    for flaw in {link: user.absent["id"]}, {child.label: user.app.rows(child)[3][child.label]}:
        user.create_many([user.members(child), user.members(child, **flaw)])
        user.browse(child)
    for size in 2, 3:
        doomed = user.app.rows(child)[-size:]
        user.delete_many(doomed)
        user.open(child, doomed[0])
        _read_lists(user)
    user.delete_many([user.pick(child), user.absent])
    user.browse(child)


def _try_the_reference(user: User) -> None:
    plan = user.plan
    parents, children = user.app.rows(plan.parent), user.app.rows(plan.child)
    for row, parent in (children[0], parents[2]), (children[3], parents[4]), (children[1], user.absent):
        user.update(plan.child, row, {plan.link: parent["id"]})
        user.open(plan.child, row)
        _read_lists(user)
    user.create(plan.child, **{plan.link: user.absent["id"]})
    for parent in parents[1], parents[4]:
        dependent = user.app.children_of(parent)[0]
        user.delete(plan.parent, parent)
        user.open(plan.parent, parent)
        user.open(plan.child, dependent)
        _read_lists(user)


def _delete(user: User, kind: Kind) -> None:
    for _ in range(2):
        user.create(kind)
        user.browse(kind)
    for row in user.app.rows(kind)[-2:]:
        user.delete(kind, row)
        user.open(kind, row)
        _read_lists(user)
    user.delete(kind, user.absent)
    user.update(kind, user.absent, {kind.number: 952})
