"""HAR files to records and routes, with secrets removed."""
