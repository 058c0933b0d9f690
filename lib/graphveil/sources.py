"""A hash of all the code that a function can run, under which its results are stored.

- graphveil's own code counts by its file and every file of the package that this imports, at any depth. The
  list of methods is not followed, so that what uses one method does not depend on all the others.
- A user's code counts as it is loaded: its instructions, defaults and closure, and the globals that it names,
  at any depth. So it makes no difference whether it comes from a module, a script or a notebook's cell.
- An installed library's code counts by its name alone.
"""

import ast
import copyreg
import dis
import hashlib
import importlib
import json
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from graphveil.version import PACKAGE, code_version

_PLAIN = (str, bytes, int, float, complex, bool, type(None), type(...))
_LISTS = ("graphveil", "graphveil.hiding")  # Of public names and of methods. Only the entries that are used count.


def source_hash(*values: Any) -> str:
    """Twelve hexadecimal digits that change when any of the values, or any code that they can run, does."""
    description = _Description()
    try:
        description.add(values)
    except (TypeError, RecursionError):  # They hold what cannot be described, such as an open file: never reuse.
        return uuid.uuid4().hex[:12]
    description.total.update(code_version(source_files(description.modules)).encode())
    return description.total.hexdigest()[:12]


def users_modules(*values: Any) -> set[str]:
    """The modules whose code the values can run, other than graphveil's, Python's and those of installed libraries."""
    description = _Description()
    with suppress(TypeError, RecursionError):
        description.add(values)
    return description.users_modules


def fingerprint(*values: Any) -> str:
    """A hash of plain JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def source_files(modules: Iterable[str]) -> list[str]:
    """The files of these modules of the package and of all that they import, relative to the package."""
    found: set[Path] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if not _is_ours(module) or module in _LISTS:
            continue
        path = PACKAGE.parent.joinpath(*module.split("."))
        file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if file not in found and file.is_file():
            found.add(file)
            waiting += _imports(file)
    return sorted(file.relative_to(PACKAGE).as_posix() for file in found)


@cache
def _imports(file: Path) -> list[str]:
    """Everything that a file imports, or takes from ``import graphveil``. Some of the names are not modules."""
    package = ".".join(file.relative_to(PACKAGE.parent).parts[:-1])
    names, attributes = [], []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Attribute):
            attributes.append(f"graphveil.{node.attr}")
    if "graphveil" in names:
        names += attributes
    return [_exports().get(name, name) for name in names]


@cache
def _exports() -> dict[str, str]:
    """The module behind each public name, such as ``graphveil.dice``."""
    stub = ast.parse((PACKAGE / "__init__.pyi").read_bytes())
    lines = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    return {f"graphveil.{alias.name}": f"graphveil.{line.module}" for line in lines for alias in line.names}


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "graphveil"


def _is_installed(module: str) -> bool:
    """Whether a module belongs to Python or to a library, and so is not one that its user edits."""
    if module == "__main__":
        return False
    top = module.partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    return top in sys.stdlib_module_names or bool({"site-packages", "dist-packages"} & set(Path(file).parts))


class _Description:
    """Walks through a value as pickling would, but into a hash that is the same in every process."""

    def __init__(self) -> None:
        self.total = hashlib.sha256()
        self.modules: set[str] = set()  # Those of graphveil that were met.
        self.users_modules: set[str] = set()
        self.seen: dict[int, tuple[int, Any]] = {}  # Holding each value keeps its id from being reused.
        self.names: set[str] = set()  # All that the user's code names, which may be attributes of any module.
        self.namespaces: dict[str, ModuleType] = {}
        self.followed: set[tuple[str, str]] = set()

    def add(self, value: Any) -> None:
        self._add(value)
        # helpers.score() runs one function of the module helpers, which may in turn name other modules.
        while waiting := {(module, name) for module in self.namespaces for name in self.names} - self.followed:
            self.followed |= waiting
            for module, name in sorted(waiting):
                if hasattr(self.namespaces[module], name):
                    self._add(getattr(self.namespaces[module], name))

    def _add(self, value: Any) -> None:
        if type(value) in _PLAIN:
            content = value if isinstance(value, bytes) else repr(value).encode()
            self.total.update(b"%d:" % len(content) + content)
        elif id(value) in self.seen and not isinstance(value, tuple | frozenset):
            self._add(f"as number {self.seen[id(value)][0]}")
        else:
            if not isinstance(value, tuple | frozenset):  # Python shares equal constants as it sees fit.
                self.seen[id(value)] = (len(self.seen), value)
            parts = list(self._parts(value))
            self._add(f"{type(value).__name__} of {len(parts)}")
            for part in parts:
                self._add(part)

    def _parts(self, value: Any) -> Iterable[Any]:
        if type(value) in (list, tuple):
            return value
        if type(value) in (set, frozenset):
            return sorted(value, key=repr)
        if type(value) is dict:
            return value.items()
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, ModuleType):
            if _is_ours(value.__name__) or not _is_installed(value.__name__):
                self.namespaces[value.__name__] = value
            return [value.__name__]
        if isinstance(value, FunctionType | type):
            return self._definition(value)
        if isinstance(value, BuiltinFunctionType):
            return value.__qualname__, value.__self__
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, property):
            return value.fget, value.fset
        if hasattr(type(value), "__get__") and hasattr(value, "__wrapped__"):  # Under functools.cache or numba.njit.
            return [value.__wrapped__]
        reduce = copyreg.dispatch_table.get(type(value))
        recipe = reduce(value) if reduce else value.__reduce_ex__(4)
        return [list(part) if isinstance(part, Iterator) else part for part in recipe]

    def _definition(self, value: FunctionType | type) -> Iterator[Any]:
        # Not a function's __module__, which functools.wraps copies from another.
        module = value.__module__ if isinstance(value, type) else value.__globals__.get("__name__", "__main__")
        yield value.__qualname__
        for cell in getattr(value, "__closure__", None) or ():
            with suppress(ValueError):  # An empty cell.
                yield cell.cell_contents
        if _is_ours(module):
            self.modules.add(module)
        elif _is_installed(module):
            yield module
        else:
            self.users_modules.add(module)
            yield from self._body(value)

    def _body(self, value: FunctionType | type) -> Iterator[Any]:
        if isinstance(value, type):
            yield value.__bases__
            yield [(name, part) for name, part in vars(value).items() if not _is_bookkeeping(name, part)]
        else:
            yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
            yield from self._named(value.__code__, value.__globals__)

    def _named(self, code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
        """The globals that some code reads and the modules that it imports."""
        self.names.update(code.co_names)
        for step in dis.get_instructions(code):
            if isinstance(step.argval, CodeType):
                yield from self._named(step.argval, namespace)
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in namespace:
                yield namespace[step.argval]
            elif step.opname == "IMPORT_NAME":
                try:
                    yield importlib.import_module(step.argval)
                except (ImportError, ValueError):  # A relative import, or an optional one.
                    package = namespace.get("__package__")
                    with suppress(ImportError, TypeError):
                        yield importlib.import_module(f".{step.argval}", package)


def _is_bookkeeping(name: str, part: Any) -> bool:
    """Whether an entry of a class is Python's own, such as ``__dict__``, and not a method such as ``__call__``."""
    is_code = isinstance(part, FunctionType | staticmethod | classmethod | property)
    return name.startswith(("__", "_abc_")) and not is_code
