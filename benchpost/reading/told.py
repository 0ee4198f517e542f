"""What the user said about a table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchpost.reading.words.columns import LABEL_ROLES


@dataclass(frozen=True, eq=False)
class Told(Mapping[str, Any]):
    """The keywords of `read`. `heeded` collects those looked up, and the values that matched.

    `methods` are those to compare, and tell which way a wide table runs. `reserved` columns have
    a use of their own, such as a model's groups, and `other_metrics` are read apart.
    `ingredients` say what the methods are made of. With `several` inputs, those may
    themselves be the methods, but seldom if `many` are to be ranked. A `long` table is never taken
    for a wide one, and `slices` are never a wide table's scores. `shared` keywords serve a
    history too, so they need not all apply here. `workloads` are known to be no summaries.
    """

    keywords: Mapping[str, Any]
    methods: Sequence[str] = ()
    reserved: Sequence[str] = ()
    other_metrics: Sequence[str] = ()
    ingredients: Sequence[str] = ()
    several: bool = False
    long: bool = False
    many: bool = False
    slices: Sequence[str] = ()
    shared: bool = False
    workloads: Collection[str] = ()
    heeded: set[str | tuple[str, str]] = field(default_factory=set)

    @property
    def chosen(self) -> dict[str, list[str]]:
        """The columns that the user gave a role."""
        roles = (*LABEL_ROLES, "score", "gap", "se")
        return {role: list(self.keywords[role]) for role in roles if role in self.keywords}

    def unmatched(self, name: str) -> list[str]:
        return [value for value in self.keywords.get(name, ()) if (name, value) not in self.heeded]

    def __getitem__(self, name: str) -> Any:
        self.heeded.add(name)
        return self.keywords[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keywords)

    def __len__(self) -> int:
        return len(self.keywords)
