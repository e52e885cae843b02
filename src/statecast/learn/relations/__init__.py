"""The second stage: how entities bear on each other, and on themselves.

References come first, since every other relation follows one: memberships, what a delete does to its dependents, and
counters. With those known, `moments` rebuilds the application's state at every record, which is what all later
proposals are tested against.
"""
