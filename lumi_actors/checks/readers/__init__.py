"""One reader for each tool whose output names its failures."""
