"""The places where files can be: a folder, three clouds' object stores, and HDFS.

All keep the guarantees of `Backend`, which tests/store/test_contract.py checks on each.
"""

from functools import cache

from sparknlp_embed.errors import InputError
from sparknlp_embed.installation import require
from sparknlp_embed.store.backends.base import Backend
from sparknlp_embed.store.backends.local import LocalFiles

OBJECT_SCHEMES = ("s3", "gs", "abfs", "abfss")
HDFS_SCHEMES = ("hdfs", "viewfs")


@cache
def backend_for(scheme: str, authority: str) -> Backend:
    """The client for a bucket, a container or a NameNode. Without a `scheme`, this machine's."""
    if not scheme:
        return LocalFiles()
    if scheme in OBJECT_SCHEMES:
        require("obstore", f"reading {scheme}://")
        from sparknlp_embed.store.backends.objects import Objects

        return Objects(scheme, authority)
    if scheme in HDFS_SCHEMES:
        require("hdfs_native", f"reading {scheme}://")
        from sparknlp_embed.store.backends.hdfs import Hdfs

        return Hdfs(scheme, authority)
    raise InputError(
        f"cannot use {scheme}://{authority}: there is no client for {scheme}:// that lists every "
        "file and writes conditionally, so two runs could damage a store there.\n"
        "Use a path, s3://, gs://, abfss:// or hdfs://"
    )
