"""Results with named fields."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

if TYPE_CHECKING:
    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**traits: bool) -> Any:
        return lambda cls: cls


# Importing dataclasses would add to every program's start.
@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record:
    """A read-only value whose fields are its class's annotations.

    Unlike a tuple, it can gain a field. That one needs a default, which older pickles then get.
    """

    _field_names: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        cls._field_names = (*getattr(cls, "_field_names", ()), *cls.__annotations__)

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)
        names = self._field_names
        if fields.keys() - names or not all(hasattr(self, name) for name in names):
            raise TypeError(f"{type(self).__name__} takes the keywords {', '.join(names)}")

    @classmethod
    def _from_struct(cls, struct: Any, **others: Any) -> Self:
        """Takes each field from the C struct's member of that name, or from `others`."""
        return cls(**{name: getattr(struct, name) for name in cls._field_names} | others)

    def _items(self) -> tuple[tuple[str, Any], ...]:
        return tuple((name, getattr(self, name)) for name in self._field_names)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} is read-only")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} is read-only")

    def __eq__(self, other: object) -> bool:
        return self._items() == other._items() if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._items())

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._items())
        return f"{type(self).__name__}({fields})"
