"""What `Environment.inspect` found, laid out for a person: as text for a terminal, or as one HTML page.

Both layouts read only the inspection's JSON, through `findings`, so they cannot disagree with it or with each other.
Captured text is escaped for the terminal or the page.
"""
