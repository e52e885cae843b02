"""Steps that the captures of this folder share."""

from builder import StrictCapture as Capture


class Script(Capture):
    def browse(self, collection, rows, key="id"):
        """Lists the collection and opens each of its entities."""
        self.get(collection, rows)
        for row in rows:
            self.get(f"{collection}/{row[key]}", row)
        return self

    def create(self, collection, body, row, key="id"):
        return self.post(collection, body, row).get(f"{collection}/{row[key]}", row)

    def update(self, url, body, row):
        return self.patch(url, body, row).get(url, row)

    def episode(self):
        return self.load().episode()
