"""Everything that is stored about one workspace, opened for use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from handrail.core.support.clock import Clock
from handrail.guard.checkpoints.coverage import Coverage
from handrail.guard.checkpoints.disk.tree import Tree
from handrail.guard.checkpoints.model import SHELVED, State
from handrail.guard.checkpoints.settings import CheckpointSettings
from handrail.guard.checkpoints.store.database import Database
from handrail.guard.checkpoints.store.folder import Store
from handrail.guard.checkpoints.store.index import Index
from handrail.guard.checkpoints.store.ledger import Ledger
from handrail.guard.checkpoints.store.shelf import Shelf


@dataclass(eq=False)
class Archive:
    """Use it and close it on the thread that made it."""

    store: Store
    workspace: str
    settings: CheckpointSettings
    exclude: Sequence[str]
    clock: Clock

    def __post_init__(self) -> None:
        self.tree = Tree(self.workspace, self.settings.max_file_bytes)
        self.coverage = Coverage(self.tree, self.exclude)
        self.lease = self.store.lease(self.workspace)
        try:
            self.database = Database(self.lease.folder)
        except BaseException:
            self.lease.release()
            raise
        self.index = Index(self.database)
        self.ledger = Ledger(self.database, self.clock)
        self.shelf = Shelf(self.lease.folder, self.settings.max_store_bytes)

    def release(self, states: Iterable[State]) -> None:
        """Drop these contents, apart from those that are still needed."""
        for state in states:
            if state.kind not in SHELVED:
                self.database.release(state.digest)
            elif not self.index.needs(state.digest):
                self.shelf.drop(state)

    def holds(self, state: State) -> bool:
        if state.kind in SHELVED:
            return self.shelf.find(state) is not None
        return self.database.holds(state.digest) if state.has_content else state.covered

    def close(self) -> None:
        self.database.close()
        self.lease.release()
