"""The vocabulary of explanations, which the learner proposes from and the engine runs.

A rule is a small frozen class that computes something from the `facts` of one call, and can say what in words. Rules
compose: one takes a value from the call, another converts it, a third puts it in a template. None knows the capture
or changes the state, so the gate and the server get the same result from the same facts.

- A write's values: `fields`, `edits`, `generated`, and `guesses` where nothing explains one.
- References: `links`, the `derived` fields that follow from them, and the `referring` rules of a write.
- Why a call is rejected: `constraints`.
- A list: `roles` turn arguments into a query of `conditions`, and `pages` sorts and cuts the result.
"""
