"""Writes the Python reference into a folder, unless a public name has no docstring."""

import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import pdoc

import mercer


def undocumented(module: ModuleType) -> Iterator[str]:
    """Functions, classes and their methods. A method may inherit its docstring."""
    for name in module.__all__:
        own = getattr(module, name)
        if callable(own) and not own.__doc__:
            yield name
        for member, value in inspect.getmembers(own) if inspect.isclass(own) else ():
            is_method = inspect.isroutine(value) or isinstance(value, property)
            if is_method and not member.startswith("_") and not inspect.getdoc(value):
                yield f"{name}.{member}"


if __name__ == "__main__":
    if missing := [*undocumented(mercer), *undocumented(mercer.kernels)]:
        sys.exit(f"These have no docstring: {', '.join(missing)}")
    pdoc.render.configure(docformat="restructuredtext", show_source=False)
    pdoc.pdoc("mercer", output_directory=Path(sys.argv[1]))
