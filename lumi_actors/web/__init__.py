"""The web actor: fetching, searching, the browser, and the text of documents."""
