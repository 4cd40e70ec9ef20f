"""The S3 client, and its failures put in words. boto3 is imported only when it is needed."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pairflow.errors import InputError, PairflowError

_CREDENTIALS = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
_DENIED = {"403", "AccessDenied", "ExpiredToken", "InvalidAccessKeyId", "SignatureDoesNotMatch"}


def s3_client() -> Any:
    """A client with the credentials and endpoint that boto3 finds in its usual places."""
    variables = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    with s3_errors("S3"):
        return _client_for(os.getpid(), variables)


@functools.lru_cache(maxsize=1)
def _client_for(process: int, variables: frozenset[tuple[str, str]]) -> Any:
    """The arguments are the cache key: a client must not outlive a fork or its settings."""
    import boto3
    from botocore.config import Config

    config = Config(retries={"mode": "standard"}, connect_timeout=10, max_pool_connections=32)
    try:
        return boto3.Session().client("s3", config=config)
    except ValueError:
        raise InputError(
            "The S3 endpoint or region is not valid. AWS_ENDPOINT_URL must look like "
            "https://host:port."
        ) from None


def bucket_and_key(location: str) -> tuple[str, str]:
    bucket, _, key = location.removeprefix("s3://").partition("/")
    if ":" in bucket or "@" in bucket:
        raise InputError(f"An s3:// address must not hold credentials or a port. {_CREDENTIALS}")
    if not bucket or not key or key.endswith("/"):
        raise InputError(f"{location} names no file. Write it as s3://bucket/path/file.")
    return bucket, key


@contextmanager
def s3_errors(location: str) -> Iterator[None]:
    """Turns boto3's errors into ours. Their own text can hold keys, so it is never repeated."""
    from boto3.exceptions import Boto3Error
    from botocore import exceptions

    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(location, error.response.get("Error", {}).get("Code", "")) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise InputError(f"{location}: no S3 credentials were found. {_CREDENTIALS}") from None
    except exceptions.ProfileNotFound:
        raise InputError(f"{location}: the profile in AWS_PROFILE does not exist.") from None
    except exceptions.ParamValidationError:
        raise InputError(f"{location} is not a valid S3 address. Check the bucket.") from None
    except (exceptions.BotoCoreError, Boto3Error) as error:
        raise PairflowError(
            f"{location}: S3 could not be reached ({type(error).__name__}). "
            "Check the network and AWS_ENDPOINT_URL, then try again."
        ) from None


def _refusal(location: str, code: str) -> PairflowError:
    if code == "NoSuchBucket":
        return InputError(f"{location}: the bucket does not exist. Check its name, or create it.")
    if code in {"404", "NoSuchKey"}:
        return InputError(f"{location} does not exist. Check the bucket and the key.")
    if code in _DENIED:
        return InputError(
            f"{location}: access was denied ({code}). Check the credentials and their permissions."
        )
    return PairflowError(f"{location}: S3 answered with the error {code}. Try again.")
