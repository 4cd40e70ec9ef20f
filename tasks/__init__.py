"""The steps of the workflow, one per file: paths in, paths out."""
