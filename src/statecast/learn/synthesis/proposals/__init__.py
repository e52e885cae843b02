"""The rules that might explain a field, in the order in which they are tried.

A proposer is a function from a `Field` to rules. It never judges whether a rule fits: the explainer runs every rule on
every example. A proposer only holds back where a fit would be too easy to get by chance.
"""

from collections.abc import Callable, Iterator

from statecast.learn.synthesis.proposals.dependent import (
    conditionals,
    constants,
    dependencies,
    follows,
    formulas,
    numberings,
    repeats,
    templates,
)
from statecast.learn.synthesis.proposals.field import Field
from statecast.learn.synthesis.proposals.from_call import (
    conversions,
    echoes,
    edits,
    entries,
    lookups,
    references,
    wrappings,
)
from statecast.learn.synthesis.proposals.made_up import clocks, identities, increments, revisions, sequences, tokens
from statecast.rules.facts import Rule, Source

Proposer = Callable[[Field], Iterator[Rule]]

FROM_A_SOURCE: tuple[Callable[[Field, Source], Iterator[Rule]], ...] = (
    references,
    echoes,
    conversions,
    wrappings,
    edits,
    lookups,
)
"""Tried for each part of the call, the one whose name is closest to the field's first."""

MADE_UP: tuple[Proposer, ...] = (identities, clocks, revisions, sequences, increments, entries)

DEPENDENT: tuple[Proposer, ...] = (
    formulas,
    repeats,
    follows,
    templates,
    numberings,
    dependencies,
    clocks,
    tokens,
    conditionals,
    constants,
)
"""Tried once the tables above have explained what they can, since these read those fields."""

WHEN_NOT_SENT: tuple[Proposer, ...] = (*MADE_UP, tokens, constants)
