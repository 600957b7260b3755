"""One writer at a time. A dead writer holds nothing up, and a stale one commits nothing."""

from sparknlp_embed.store.location import Location

LOCK = "_lock"


class Lock:
    """The right to commit. On a local disk it lasts as long as its process, so it needs no care."""

    def check(self) -> None:
        """Fail if another run has taken over."""

    def write(self, file: Location, text: str) -> None:
        """Create or replace a manifest or a pointer."""
        file.write_text(text)

    def delete(self, file: Location) -> None:
        """Delete a pointer."""
        file.delete()
