"""The views of a session: text, Markdown, JSON, a web page, and the map of a project."""
