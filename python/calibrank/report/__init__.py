"""Results as text, Markdown, HTML and figures. `pages` says what a report holds, and each renderer how it looks."""
