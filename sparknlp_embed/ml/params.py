"""The product's settings as Spark ML parameters, so that a grid can search them."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from pydantic.alias_generators import to_camel
from pyspark.ml.param import Param, Params, TypeConverters

from sparknlp_embed.config.loading import settings_from
from sparknlp_embed.config.settings import Settings


def param(name: str, meaning: str, convert: Callable[[Any], Any] | None = None) -> Param[Any]:
    return Param(Params._dummy(), name, meaning, convert)


def setting_names(*sections: str, without: tuple[str, ...] = ()) -> dict[str, str]:
    """The settings of some sections, by the name of each one's parameter."""
    return {
        to_camel(key): f"{section}.{key}"
        for section in sections
        for key in type(Settings.model_fields[section].default).model_fields
        if key not in without
    }


def _plain(value: Any) -> Any:
    """A value that JSON can hold, as a saved stage must."""
    if isinstance(value, np.generic):
        return value.item()
    return TypeConverters.toList(value) if isinstance(value, tuple | np.ndarray) else value


def _getter(name: str) -> Callable[[Params], Any]:
    return lambda self: self.getOrDefault(name) if self.isDefined(name) else None


def _setter(name: str) -> Callable[[Params, Any], Params]:
    return lambda self, value: self._set(**{name: value})


class Accessors(Params):
    """Gives each parameter of a subclass its `getName` and `setName`, as MLlib's have."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in [name for name in dir(cls) if isinstance(getattr(cls, name, None), Param)]:
            suffix = name[0].upper() + name[1:]
            for prefix, method in ("get", _getter(name)), ("set", _setter(name)):
                if not hasattr(cls, prefix + suffix):
                    setattr(cls, prefix + suffix, method)

    def setParams(self, **params: Any) -> Self:
        if unknown := [name for name in params if not self.hasParam(name)]:
            raise TypeError(f"{type(self).__name__} has no parameter {unknown[0]!r}.")
        return self._set(**{name: value for name, value in params.items() if value is not None})


class SettingParams(Accessors):
    """An estimator's parameters. A subclass gets one for each of its `SETTINGS` that it lacks.

    One that is not set leaves the setting to the store, or to the product's default.
    """

    SETTINGS: ClassVar[Mapping[str, str]] = {}  # by the name of each one's parameter

    settings = param("settings", 'Any other settings, such as {"neighbours.top": 20}.', dict)
    store = param(
        "store", "A store in which fit keeps the model, as a version that must pass the gate.", str
    )
    stagingDir = param(
        "stagingDir",
        "A folder that the executors share, in which fit works if it has no store.",
        str,
    )

    def __init_subclass__(cls) -> None:
        for name, setting in cls.SETTINGS.items():
            section, key = setting.split(".")
            if not hasattr(cls, name):
                field = type(Settings.model_fields[section].default).model_fields[key]
                setattr(cls, name, param(name, f"{setting}: {field.description}", _plain))
        super().__init_subclass__()

    def _settings(self, defaults: Mapping[str, Any], fixed: Mapping[str, Any]) -> Settings:
        """The parameters that are set, laid over `defaults`."""
        given = {to: self.getOrDefault(n) for n, to in self.SETTINGS.items() if self.isSet(n)}
        ungated = {} if self.isSet("store") else {"gate.enabled": False}
        return settings_from(
            {**ungated, **defaults, **(self._value("settings") or {}), **given, **fixed}
        )

    def _value(self, name: str) -> Any:
        return self.getOrDefault(name) if self.isDefined(name) else None
