from s3_server import bucket, s3_endpoint  # noqa: F401
from workspaces import trained, trained_copy  # noqa: F401
