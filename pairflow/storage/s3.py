"""The S3 client, and its failures put in words. boto3 is imported only when it is needed."""

import functools
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

from pairflow.errors import InputError, PairflowError

_CREDENTIALS = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
_ENDPOINT = "Check AWS_ENDPOINT_URL, which must not hold the bucket's name"
# Aliyun OSS and Tencent COS. A self-hosted store seldom has a host name for each bucket.
_BUCKET_IN_HOST = r"\b(oss|cos)\b.*\.(aliyuncs\.com|myqcloud\.com|tencentcos\.cn)$"
# Of the refusals that blame the request, only these can pass by themselves.
_PASSING = (
    "^(408|429|499) |Timeout|Throttl|SlowDown|TooSlow|LimitExceeded|OperationAborted|NoSuchUpload"
    "|IncompleteBody|BadDigest|SHA256Mismatch"
)
# The first pattern that is found in "STATUS Code" gives the cause and the fix.
_CAUSES = {
    "NoSuchBucket": ("the bucket does not exist", "Check its name, or create it."),
    "Skewed|RequestExpired": ("this machine's clock is wrong", "Set it right, for example by NTP."),
    "Token": ("the session token has expired or is not valid", "Renew the credentials."),
    "(?i)KMS": ("the KMS key cannot be used", "Enable it, and let these credentials use it."),
    "InvalidObjectState": ("the object is archived", "Restore it, or move it away."),
    "^30|Region|Location|AuthorizationHeaderMalformed": (
        "the bucket is in another region",
        "Check AWS_DEFAULT_REGION and AWS_ENDPOINT_URL.",
    ),
    "DomainForbidden|InvalidPathAccess": (
        "the store wants the bucket's name in the host name",
        "Set addressing_style = virtual under s3 in ~/.aws/config.",
    ),
    "^404": ("the object does not exist", "Check the bucket and the key."),
    "^40[13]": ("access was denied", "Check the credentials and their permissions."),
    "": ("the store refused the request", "Look that code up in the store's documentation."),
}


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
    from botocore.session import Session

    settings = Session()
    profile, session = settings.get_scoped_config(), boto3.Session(botocore_session=settings)
    try:
        host = urlsplit(session.client("s3").meta.endpoint_url).hostname or ""
    except ValueError:
        raise InputError(
            "The S3 endpoint or region is not valid. AWS_ENDPOINT_URL must look like "
            "https://host:port."
        ) from None
    defaults = {"retry_mode": "standard"}
    if ".amazonaws.com" not in host:
        # Many stores refuse chunks with a trailing checksum. The signature then covers the body.
        defaults["request_checksum_calculation"] = "when_required"
        defaults["response_checksum_validation"] = "when_required"
    for name, value in defaults.items():
        if name not in profile and f"AWS_{name.upper()}" not in os.environ:
            settings.set_config_variable(name, value)
    s3 = settings.get_config_variable("s3") or {}
    if re.search(_BUCKET_IN_HOST, host) and s3.get("addressing_style", "auto") == "auto":
        s3 = s3 | {"addressing_style": "virtual"}
    proxies: dict | None = {} if re.fullmatch(r"localhost|::1|127[.\d]+", host) else None
    config = Config(s3=s3, proxies=proxies, connect_timeout=10, max_pool_connections=32)
    client = session.client("s3", config=config)
    # On a redirect that names no region boto3 asks HeadBucket, for ever if that is redirected too.
    client.meta.events.register(
        "before-call.s3.HeadBucket",
        lambda context, **_: context.setdefault("s3_redirect", {}).update(redirected=True),
    )
    return client


def bucket_and_key(location: str) -> dict[str, str]:
    bucket, _, key = location.removeprefix("s3://").partition("/")
    if ":" in bucket or "@" in bucket:
        raise InputError(f"An s3:// address must not hold credentials or a port. {_CREDENTIALS}")
    if not bucket or not key or key.endswith("/"):
        raise InputError(f"{location} names no file. Write it as s3://bucket/path/file.")
    return {"Bucket": bucket, "Key": key}


def s3_call(operation: str, location: str, **arguments: object) -> Any:
    """One of the client's methods, on the object at that location."""
    with s3_errors(location):
        return getattr(s3_client(), operation)(**bucket_and_key(location), **arguments)


@contextmanager
def get_object(location: str) -> Iterator[dict | None]:
    """The response, whose body is one version of the object. None if there is no such object."""
    client = s3_client()
    with s3_errors(location):
        try:
            response = client.get_object(**bucket_and_key(location))
        except client.exceptions.NoSuchKey:
            yield None
        else:
            with closing(response["Body"]):
                yield response


@contextmanager
def s3_errors(location: str) -> Iterator[None]:
    """Turns boto3's errors into ours: an InputError if trying again cannot help.

    Their own text can hold keys, so it is never repeated.
    """
    from botocore import exceptions
    from s3transfer import exceptions as transfer  # type: ignore[import-untyped]
    from urllib3.exceptions import HTTPError

    try:
        yield
    except exceptions.ClientError as error:
        if error.operation_name == "HeadObject":  # its answer has no body to name the cause
            s3_call("get_object", location)["Body"].close()
        raise _refusal(location, error.response) from None
    except exceptions.NoCredentialsError, exceptions.PartialCredentialsError:
        raise InputError(f"{location}: no S3 credentials were found. {_CREDENTIALS}") from None
    except exceptions.ProfileNotFound:
        raise InputError(f"{location}: the profile in AWS_PROFILE does not exist.") from None
    except exceptions.ParamValidationError:
        raise InputError(f"{location} is not a valid S3 address. Check the bucket.") from None
    except (
        exceptions.ConnectionError,
        exceptions.HTTPClientError,
        exceptions.IncompleteReadError,
        exceptions.FlexibleChecksumError,
        exceptions.CredentialRetrievalError,
        transfer.RetriesExceededError,
        transfer.S3DownloadFailedError,
        HTTPError,
    ) as error:
        if re.search("CERTIFICATE_VERIFY_FAILED|doesn't match", str(error)):
            raise InputError(
                f"{location}: the store's certificate is not trusted. {_ENDPOINT}, "
                "or give your own authority's certificate in AWS_CA_BUNDLE."
            ) from None
        raise PairflowError(
            f"{location}: S3 could not be reached ({type(error).__name__}). "
            f"{_ENDPOINT}, and the network. Then try again."
        ) from None
    except exceptions.BotoCoreError as error:
        raise InputError(
            f"{location}: boto3's settings or sign-in are not valid ({type(error).__name__}). "
            "Check the AWS_ variables and ~/.aws/config."
        ) from None


def _refusal(location: str, response: dict) -> PairflowError:
    status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", 500)
    code = response.get("Error", {}).get("Code", status)
    # For the wrong region, OSS answers AccessDenied and names the right endpoint.
    answer = f"{status} {code} {'Region' if 'Endpoint' in response.get('Error', {}) else ''}"
    if not (300 <= status < 500 or status == 501) or re.search(_PASSING, answer):
        return PairflowError(f"{location}: S3 answered with the error {code}. Try again.")
    cause, fix = next(words for pattern, words in _CAUSES.items() if re.search(pattern, answer))
    return InputError(f"{location}: {cause} ({code}). {fix}")
