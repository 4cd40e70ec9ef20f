"""The processes that flows run in: Prefect's server and Dask's workers."""
