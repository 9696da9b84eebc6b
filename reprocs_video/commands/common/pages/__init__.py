"""Show a command's page in the browser. `static/` has the files that all pages share."""
