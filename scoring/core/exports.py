"""Lets a package export names whose modules are slow to import, at no cost to whoever wants other parts."""

import sys
from collections.abc import Callable
from importlib import import_module


def on_demand(package: str, *modules: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`. They find the names of its `__all__` in its `modules`."""
    own = vars(sys.modules[package])

    def find(name: str) -> object:
        for module in modules if name in own["__all__"] else ():
            if name in (names := vars(import_module(f"{package}.{module}"))):
                return own.setdefault(name, names[name])
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find, lambda: sorted({*own, *own["__all__"]})
