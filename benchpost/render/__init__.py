"""Reports are plain data. A document lays that data out, and each format renders the document."""
