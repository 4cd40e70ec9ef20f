"""Reading, writing and splitting pair files, locally or on S3."""
