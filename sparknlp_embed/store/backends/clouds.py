"""Each cloud's address and credentials, which come from the environment."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import AzureStore, GCSStore, S3Store
from pyarrow import fs

from sparknlp_embed.errors import InputError


def open_bucket(scheme: str, authority: str) -> S3Store | GCSStore | AzureStore:
    """The client for a bucket; or on Azure, for `CONTAINER@ACCOUNT.dfs.core.windows.net`."""
    options: dict[str, Any] = {
        # Plain HTTP is used only for an endpoint that says so.
        "client_options": {"allow_http": True, "timeout": "10m", "read_timeout": "30s"},
        "retry_config": {"max_retries": 3},  # of one part of an upload; `patiently` does the rest
    }
    try:
        if scheme == "s3":
            return S3Store(authority, **_s3_options(authority), **options)
        if scheme == "gs":
            if emulator := os.environ.get("STORAGE_EMULATOR_HOST"):
                options |= {"base_url": emulator, "bearer_token": "unused"}
            return GCSStore(authority, **options)
        return AzureStore.from_url(f"{scheme}://{authority}", **options)
    except (BaseError, ValueError) as error:
        raise InputError(
            f"cannot open {scheme}://{authority}: {str(error).splitlines()[0]}"
        ) from None


def _s3_options(bucket: str) -> dict[str, Any]:
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"
    if not endpoint:  # Amazon says where a bucket is, also to a key that may not use all of it
        with suppress(OSError):
            region = fs.resolve_s3_region(bucket)
    options: dict[str, Any] = {"region": region} | ({"endpoint": endpoint} if endpoint else {})
    options["disable_bulk_delete"] = True  # some servers refuse it to a key for one prefix
    if "AWS_ACCESS_KEY_ID" not in os.environ:
        options["credential_provider"] = _aws_credentials()
    return options


def _aws_credentials() -> Callable[[], dict[str, Any]]:
    """From AWS's own chain, since obstore reads no profile in `~/.aws`."""
    from botocore.session import Session

    if (credentials := Session().get_credentials()) is None:
        raise InputError(
            "there are no credentials for S3. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
            "or use a profile or a role."
        )

    def provide() -> dict[str, Any]:
        now = credentials.get_frozen_credentials()  # which are renewed well before they expire
        return {
            "access_key_id": now.access_key,
            "secret_access_key": now.secret_key,
            "token": now.token,
            "expires_at": datetime.now(UTC) + timedelta(minutes=9),
        }

    return provide
