"""Tasks, submissions and the site. A board directory has `submissions/` and, if private, `suite.toml`."""
