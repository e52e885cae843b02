"""Decides whether an episode did what a task's solution does.

An exported verifier is these modules joined into one file. So they import only the standard library and each other's
names, no two define the same name, and they work from plain JSON.

1. A state is held as its changes to the start (`things`), so that a grade costs what the episode changed.
2. Each entity is cut down to its *shape*: what a caller chose (`shapes`). Values that follow from others are dropped, a
   generated value shows only that it was generated, and a copy of another entity shrinks to the key that names it.
3. In the solution's shapes, each mention of another entity becomes a *link*, since its id may be another in the agent's
   state: a reference, a segment of a path, an id in text.
4. A search pairs the entities that the solution created with those that the agent created, so that all links hold
   (`pairing`). Whatever differs under that pairing is the result (`attempt`, `fields`). A state passes only when
   nothing does, so the search can never let a wrong state through.
5. What no state shows is checked in the episode's log (`calls`), and what the agent said in `answers`.
"""

MODULES = ("values", "things", "shapes", "fields", "pairing", "attempt", "calls", "answers", "verdict")
"""Each imports only those before it."""
