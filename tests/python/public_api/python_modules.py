"""What Python modules export.

Annotations, and all that Python, NumPy or scikit-learn add to a class, are left out, since they
differ between the releases of those.
"""

import ast
import importlib
import importlib.util
import inspect
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PACKAGES = ("hotkiln", "libKMCUDA")

# Importing these makes a context, or fails on purpose.
NOT_IMPORTED = ("hotkiln.pycuda.autoinit", "hotkiln.pycuda.autoprimaryctx", "hotkiln.pycuda.gl")
SPECIAL_NAMES = ("__array_api_version__", "__array_namespace_info__", "__version__")

# Python passes the arguments of other special methods by position.
CALLED_BY_KEYWORD = ("__array__", "__array_namespace__", "__call__", "__dlpack__")
NO_INTERFACE = (
    *("__del__", "__init__", "__init_subclass__", "__new__", "__repr__", "__sklearn_tags__"),
    *("__annotate__", "__annotate_func__"),
    *("__delattr__", "__setattr__", "__getstate__", "__reduce__", "__setstate__"),
)

Facts = Iterator[tuple[str, str]]


def public_modules(package: str) -> list[str]:
    """The package, and all below it whose names have no leading underscore."""
    found = [package]
    for child in pkgutil.iter_modules(importlib.util.find_spec(package).submodule_search_locations):
        if not child.name.startswith("_"):
            name = f"{package}.{child.name}"
            found += public_modules(name) if child.ispkg else [name]
    return found


def exported(modules: list[str]) -> dict[str, str]:
    return {key: value for module in modules for key, value in _module(module)}


def _module(name: str) -> Facts:
    yield name, "module"
    if name in NOT_IMPORTED:
        source = Path(importlib.util.find_spec(name).origin).read_text(encoding="utf-8")
        for node in ast.parse(source).body:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
                yield from ((f"{name}.{each}", "value") for each in ast.literal_eval(node.value))
        return
    module = importlib.import_module(name)
    for member in *getattr(module, "__all__", ()), *(vars(module).keys() & SPECIAL_NAMES):
        key, value = f"{name}.{member}", getattr(module, member)
        if inspect.isclass(value):
            yield from _class(key, value)
        elif inspect.isfunction(value):
            yield key, f"def {_parameters(value)}"
        elif not inspect.ismodule(value):
            yield key, "value"


def _is_ours(thing: Any) -> bool:
    """A function goes by its globals, since decorators and NamedTuple set `__module__`."""
    if inspect.isfunction(thing):
        home = inspect.unwrap(thing).__globals__["__name__"]
    else:
        home = thing.__module__
    return home.partition(".")[0] in PACKAGES


def _class(key: str, cls: type) -> Facts:
    ours = [base for base in cls.__mro__ if _is_ours(base)]
    if issubclass(cls, tuple):
        yield key, f"tuple ({', '.join(cls._fields)})"
        return
    makers = [vars(base).get(name) for base in ours for name in ("__new__", "__init__")]
    makers = [getattr(maker, "__func__", maker) for maker in makers if maker]
    yield key, "class" + (f" {_parameters(makers[0], bound=True)}" if makers else "")
    for base in {base for each in ours for base in each.__bases__} - {object}:
        if _is_public(base):
            yield f"{key}({base.__name__})", "base class"
    for base in reversed(ours):
        yield from ((f"{key}.{name}", "attribute") for name in _fields(base) if name[0] != "_")
        for name, member in vars(base).items():
            if description := _member(name, member):
                yield f"{key}.{name}", description


def _is_public(base: type) -> bool:
    if not _is_ours(base):
        return base.__module__ == "builtins"
    package = base.__module__.partition("._")[0]
    home = f"{package}.driver" if package == "hotkiln.pycuda" else package
    return base.__name__ in importlib.import_module(home).__all__


def _fields(cls: type) -> Iterator[str]:
    """What the class annotates, and what its methods assign to `self`."""
    yield from inspect.get_annotations(cls)
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and _is_ours(method) and "__annotate" not in name:
            source = inspect.getsource(method)
            for node in ast.walk(ast.parse(f"if True:\n{source}" if source[0] == " " else source)):
                is_stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
                if is_stored and ast.unparse(node.value) == "self":
                    yield node.attr


def _member(name: str, member: Any) -> str | None:
    is_special = name.startswith("__")
    if name in NO_INTERFACE or (name[0] == "_" and not is_special):
        return None
    if isinstance(member, (classmethod, staticmethod)) and not is_special:
        return f"static def {_parameters(member.__func__, bound=isinstance(member, classmethod))}"
    if inspect.isfunction(member):
        if not _is_ours(member):
            return None
        if is_special and name not in CALLED_BY_KEYWORD:
            return "special method"
        return f"def {_parameters(member, bound=True)}"
    if isinstance(member, property):
        return "writable attribute" if member.fset else "attribute"
    if is_special or type(member).__module__.startswith("sklearn"):
        return None
    is_enumerator = isinstance(member, int) and _is_ours(type(member))
    return str(int(member)) if is_enumerator else "attribute"


class _Shown(str):
    __repr__ = str.__str__


def _default(value: Any) -> Any:
    if value is inspect.Parameter.empty:
        return value
    if type(value) in (type(None), bool, int, float, str, tuple):
        return _Shown(repr(value))
    if isinstance(value, int):
        return int(value)
    return _Shown(value.__name__ if inspect.isclass(value) or inspect.isroutine(value) else "...")


def _parameters(function: Any, *, bound: bool = False) -> str:
    parameters = list(inspect.signature(function).parameters.values())
    if bound and parameters[0].kind != inspect.Parameter.VAR_POSITIONAL:
        del parameters[0]
    bare = [
        each.replace(annotation=each.empty, default=_default(each.default)) for each in parameters
    ]
    return str(inspect.Signature(bare))
