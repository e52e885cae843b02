"""The third stage: a plan for each write route.

The field is the unit. Each recorded step is an example, and each field of the written entity is a claim to settle.
`proposals` offers rules for it from one small grammar, cheapest first, and `explain` keeps those that give every
example. A field that none gives gets a guess from `guesses`, and costs the write nothing else. `members` then says what
a call may send, `replies` what it is answered, and `rejections` when the application turns it down.
"""
