"""The HTML report of a workspace: one page that needs no network."""
