"""What all the steps share while one file is planned."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from cwrapxx.scanning.declaring.catalog import Catalog
from cwrapxx.scanning.declaring.ownership import Ownership
from cwrapxx.scanning.declaring.signatures import Signatures
from cwrapxx.scanning.declaring.tree import Plan, Unsupported
from cwrapxx.scanning.declaring.types import Types
from cwrapxx.scanning.declaring.virtuals import Virtuals
from cwrapxx.scanning.facts import Function


class Context:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.plan = Plan()
        self.types = Types(catalog)
        self.ownership = Ownership(catalog)
        self.signatures = Signatures(catalog, self.types, self.ownership)
        self.virtuals = Virtuals(catalog, self.signatures)

    @contextmanager
    def leaving_out(self, source: str) -> Iterator[None]:
        """Lists a declaration as left out, if the block finds a reason."""
        try:
            yield
        except Unsupported as reason:
            self.plan.left_out[source] = str(reason)

    @contextmanager
    def attempt(self, function: Function) -> Iterator[None]:
        """The same for a function, which also counts towards the share that is covered."""
        if function.is_counted and function.is_public:
            self.plan.counted.add(function.signature)
        with self.leaving_out(function.signature):
            yield
