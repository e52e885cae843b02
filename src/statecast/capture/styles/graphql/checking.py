"""Holds the reading of a list's arguments against every recorded page, and gives up whatever part of it fails."""

from __future__ import annotations

from collections.abc import Sequence

from statecast.capture.styles.graphql import vocabulary
from statecast.capture.styles.graphql.asking import Asked, Order, ask, tests_in
from statecast.capture.styles.graphql.connections import Page, cut
from statecast.capture.styles.graphql.exchanges import unaliased
from statecast.capture.styles.graphql.pages import Moment, Use, Whole, find_paging, query_of, wholes_of
from statecast.capture.styles.graphql.schema import Guess, Listing
from statecast.capture.styles.graphql.selecting import EVERY_HABIT, select
from statecast.capture.styles.graphql.sightings import Sightings
from statecast.capture.styles.graphql.storing import States
from statecast.capture.styles.graphql.vocabulary import singulars
from statecast.errors import Refusal
from statecast.values import MISSING, Json
from statecast.values.clocks import read_clock


class Checker:
    def __init__(self, sightings: Sightings, states: States) -> None:
        self.sightings, self.states = sightings, states
        self.habits = EVERY_HABIT  # One database is behind all the lists, so each narrows them for the others.

    def fit(self, listing: Listing, uses: Sequence[Use]) -> dict[Moment, Whole]:
        """The times at which the whole list is known, which are none if no reading of it holds."""
        listing.arguments.update(name for use in uses for name in use.arguments)
        find_paging(listing, uses)
        while True:
            wholes = wholes_of(self.sightings, listing, uses)
            failed = [use for use in uses if not self.holds(listing, use, wholes)] if wholes else uses
            if wholes and not failed:
                listing.rival = self._rival(listing, wholes) if listing.is_ordered else ()
                return wholes
            readings = [ask(listing, use.arguments) for use in failed]
            blamed = {name for asked in readings for name in asked.filters}
            if not (blamed := blamed or {name for asked in readings for name in asked.sorts}):
                return {}
            listing.passed |= blamed

    def _rival(self, listing: Listing, wholes: dict[Moment, Whole]) -> Order:
        """Asked for no order, some databases put a changed row last. Updates of only the newest never show that."""
        lists = [[self.states.row(listing.item, id_, at.epoch) for id_ in whole.ids] for at, whole in wholes.items()]
        for name in (name for name in listing.item.members if vocabulary.CHANGES.intersection(singulars(name))):
            timed = [[row for row in rows if read_clock(row.fields.get(name))] for rows in lists]
            for order in (((name, False),), ((name, True),)) if any(len(rows) > 1 for rows in timed) else ():
                if all(select(rows, Asked(order=order), self.habits[0]) == rows for rows in timed):
                    return order
        return ()

    def holds(self, listing: Listing, use: Use, wholes: dict[Moment, Whole]) -> bool:
        asked = ask(listing, use.arguments)
        whole = wholes.get(Moment(use.owner, query_of(self.sightings, asked), use.call.epoch))
        ids = whole.ids if whole else use.ids or []
        rows = [self.states.row(listing.item, id_, use.call.epoch) for id_ in ids]
        needed = {test.field for test in tests_in(asked.conditions)} | {name for name, _ in asked.order}
        if not all(needed <= row.fields.keys() for row in rows):
            self._note_beside(listing, use, None)
            return True
        try:
            # Without the whole list, the page must at least pass its own filter and be in its own order.
            pages = {
                habits: cut(
                    listing, asked if whole else Asked(paging={"limit": len(rows)}), select(rows, asked, habits)
                )
                for habits in self.habits
            }
        except Refusal:
            return False
        fitting = [habits for habits, page in pages.items() if _shows(page, use, counted=whole is not None)]
        if not fitting and asked.order:
            fitting = [habits for habits, page in pages.items() if self._shows_but_for_ties(page, asked, use)]
            listing.ties_vary |= bool(fitting)
        elif not fitting and not listing.is_ordered:
            return True
        if fitting:
            self.habits = tuple(fitting)
            self._note_beside(listing, use, pages[fitting[0]] if whole else None)
        return bool(fitting)

    def _shows_but_for_ties(self, page: Page, asked: Asked, use: Use) -> bool:
        shown = [self.states.row(page.listing.item, id_, use.call.epoch) for id_ in use.ids or ()]
        ours, theirs = (
            [[row.fields.get(name) for name, _ in asked.order] for row in rows] for rows in (page.rows, shown)
        )
        return ours == theirs and {row.id for row in shown} <= {row.id for row in page.matched}

    @staticmethod
    def _note_beside(listing: Listing, use: Use, page: Page | None) -> None:
        for place, edge, value in use.beside:
            held: Json = unaliased(value)
            computed = page.computed(place, edge) if page else None
            if computed is MISSING:
                if listing.recorded.setdefault(place, held) != held or type(held) in (int, float):
                    listing.unsure.add(place)
            elif page and not isinstance(computed, Guess) and computed != held:
                listing.unsure.add(place)


def _shows(page: Page, use: Use, counted: bool) -> bool:
    total = use.told("total")
    if use.ids is None:
        return not counted or type(total) is not int or total == len(page.matched)
    return [row.id for row in page.rows] == use.ids
