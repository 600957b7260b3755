"""Killing a command between two of its writes, without ending the test's own process."""

from contextlib import contextmanager
from itertools import count

import pytest

from sparknlp_embed.store.location import Location


class KilledError(BaseException):
    pass


@contextmanager
def killed_at(write):
    """From this write on, counted from 0, the driver can change no file. None kills nothing.

    A name stands for the first write of such a file. The code that tidies up after an error has no
    effect from then on, just as after `kill -9`.
    """
    writes, is_dead = count(), False

    def is_due(target=None):
        return target and target.name == write if isinstance(write, str) else next(writes) >= write

    def mortal(change, counts):
        def changed(location, *arguments, **options):
            nonlocal is_dead
            is_dead = is_dead or (counts(location) and is_due(*arguments))
            if is_dead:
                raise KilledError
            return change(location, *arguments, **options)

        return changed

    with pytest.MonkeyPatch.context() as patch:
        if write is not None:
            patch.setattr(Location, "move_to", mortal(Location.move_to, lambda _: True))
            patch.setattr(Location, "delete", mortal(Location.delete, Location.exists))
            patch.setattr(Location, "create", mortal(Location.create, lambda _: False))
        yield
