"""Files, folders and locks, on this machine or on S3."""
