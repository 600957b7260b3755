"""Grouping a stream of items by their size, so that memory stays bounded."""

from collections.abc import Callable, Iterable, Iterator


def batched_by_size[T](
    items: Iterable[T], size_of: Callable[[T], int], limit: float
) -> Iterator[list[T]]:
    """Lists of consecutive items. Each ends with the item that brings its size to `limit`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
