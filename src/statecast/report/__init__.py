"""What `Environment.inspect` found, laid out for a person: as text for a terminal, or as one HTML page."""
