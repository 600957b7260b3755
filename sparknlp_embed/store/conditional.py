"""Files that are replaced only if nobody else has changed them since they were read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from sparknlp_embed.store.location import Location

_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


class ConditionalFiles:
    """For file systems without conditional writes. Two writers in one instant may both succeed."""

    def read(self, file: Location) -> tuple[str, str | None]:
        """The text, and a tag for this state of the file, which is None if there is no file."""
        try:
            text = file.read_bytes().decode(errors="replace")
        except FileNotFoundError:
            return "", None
        return text, text

    def replace(self, file: Location, text: str, tag: str | None) -> str | None:
        """Write `text` if the file still has `tag`. Gives the new tag, or None if it had not."""
        if self.read(file)[1] != tag:
            return None
        file.write_text(text)
        return text


class S3Files(ConditionalFiles):
    """The server decides between writers."""

    def __init__(self) -> None:
        import boto3
        from botocore.config import Config

        # Many S3-compatible servers refuse the checksums that are otherwise added.
        config = Config(
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            connect_timeout=10,
            read_timeout=20,
        )
        with _as_os_error("S3"):
            session = boto3.Session(region_name=os.environ.get("AWS_REGION"))
            self._client = session.client("s3", config=config)

    def read(self, file: Location) -> tuple[str, str | None]:
        with _as_os_error(file):
            try:
                answer = self._client.get_object(**_address(file))
            except self._client.exceptions.NoSuchKey:
                return "", None
            return answer["Body"].read().decode(errors="replace"), answer["ETag"]

    def replace(self, file: Location, text: str, tag: str | None) -> str | None:
        condition = {"IfMatch": tag} if tag else {"IfNoneMatch": "*"}
        with _as_os_error(file):
            try:
                return self._client.put_object(**_address(file), **condition, Body=text.encode())[
                    "ETag"
                ]
            except self._client.exceptions.ClientError as error:
                if error.response["Error"]["Code"] not in _CONFLICTS:
                    raise
        # A request whose answer was lost is sent again, and then conflicts with itself.
        found, new_tag = self.read(file)
        return new_tag if found == text else None


def conditional_files(root: Location) -> ConditionalFiles:
    return S3Files() if root.uri.startswith("s3://") else ConditionalFiles()


def _address(file: Location) -> dict[str, str]:
    bucket, _, key = file.uri.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


@contextmanager
def _as_os_error(what: object) -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise OSError(f"cannot use {what}: {error}") from None
