"""An array that knows the name of each of its values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


class NamedValues(np.ndarray[Any, np.dtype[np.float64]]):
    """A value for each column, which its name finds as well as its position.

    Whatever is computed from it is a plain array, since the names might no longer fit.
    """

    names: tuple[str, ...] = ()

    def __new__(cls, values: ArrayLike, names: Sequence[str]) -> "NamedValues":
        named = np.array(values, dtype=np.float64).view(cls)
        named.names = tuple(names)
        return named

    def to_dict(self) -> dict[str, float]:
        """The values by name, the largest first."""
        pairs = zip(self.names, self.tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))

    def sort(self, *arguments: Any, **keywords: Any) -> None:
        self.names = ()
        super().sort(*arguments, **keywords)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self.names:
            raise KeyError(f"there is no column {key!r}; the columns are {list(self.names)}")
        return np.asarray(self)[self.names.index(key) if isinstance(key, str) else key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return self if array is self else np.asarray(array)[()]

    def __reduce__(self) -> Any:
        return NamedValues, (np.asarray(self), self.names)

    def __repr__(self) -> str:
        if not self.names:
            return repr(np.asarray(self))
        width = max(map(len, self.names))
        return "\n".join(f"{name:<{width}}  {value:.4f}" for name, value in self.to_dict().items())

    def __str__(self) -> str:
        return repr(self) if self.names else str(np.asarray(self))
