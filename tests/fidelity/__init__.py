"""Measures how often a copy answers as the recorded application did. docs/fidelity.md has the method and the figures.

`recordings` unpacks a capture, a probe and the probe's rerun. `copies` starts the product on the capture alone.
`scoring` sends it the probe's calls, with ids put into the copy's terms by `aliases`, and `judge` gives each answer an
outcome. None of them imports the product, so a fault in its comparison of values cannot hide itself here.
`page` writes the tables, and `floors` holds what the tests demand. `recorder` makes a recording from a recipe.
"""
