"""The members of a write as a whole, over all its cases."""

from dataclasses import replace

from statecast.model.plans import Member, Plan
from statecast.rules.facts import Source


def members_of(plan: Plan) -> dict[Source, Member]:
    """A member is required only if every case requires it."""
    versions: dict[Source, list[Member]] = {}
    for case in plan.cases:
        for source, member in case.members.items():
            versions.setdefault(source, []).append(member)
    return {
        source: replace(
            found[-1],
            kinds=frozenset(kind for each in found for kind in each.kinds),
            required=sum(each.required for each in found) == len(plan.cases),
        )
        for source, found in versions.items()
    }
