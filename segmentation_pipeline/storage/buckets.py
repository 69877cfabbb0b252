"""Paths in S3. Credentials and the endpoint come from the usual AWS variables and files."""

from functools import cache
from importlib.util import find_spec
from urllib.parse import urlsplit

from upath import UPath

from segmentation_pipeline.errors import InputError


def in_bucket(url: str) -> UPath:
    _require_reachable(urlsplit(url).netloc)
    return _path(url)


def _path(url: str) -> UPath:
    # Other processes write here too, so a remembered listing would soon be wrong.
    return UPath(url, use_listings_cache=False)


@cache
def _require_reachable(bucket: str) -> None:
    if not find_spec("s3fs"):
        raise InputError(
            f"s3://{bucket} needs the s3 extra. Install it from the checkout with "
            'pip install --constraint constraints.txt ".[s3]".'
        )
    from botocore.exceptions import BotoCoreError

    try:
        _path(f"s3://{bucket}").fs.call_s3("list_objects_v2", Bucket=bucket, MaxKeys=1)
    except PermissionError as error:
        # A role may be allowed its own folder and not the top of the bucket.
        if getattr(error.__cause__, "response", {}).get("Error", {}).get("Code") != "AccessDenied":
            raise _unusable(bucket, error) from error
    except (BotoCoreError, OSError, ValueError) as error:
        raise _unusable(bucket, error) from error


def _unusable(bucket: str, error: Exception) -> InputError:
    return InputError(
        f"cannot use s3://{bucket}: {str(error).rstrip('.')}. Check the bucket's name, the AWS "
        "credentials and, for a server other than Amazon's, AWS_ENDPOINT_URL."
    )
