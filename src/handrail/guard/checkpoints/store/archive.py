"""Everything that is stored about one workspace, opened for use."""

from collections.abc import Sequence
from dataclasses import dataclass

from handrail.core.support.clock import Clock
from handrail.guard.checkpoints.coverage import Coverage
from handrail.guard.checkpoints.settings import CheckpointSettings
from handrail.guard.checkpoints.store.database import Database
from handrail.guard.checkpoints.store.folder import Store
from handrail.guard.checkpoints.store.index import Index
from handrail.guard.checkpoints.store.ledger import Ledger
from handrail.guard.checkpoints.tree import Tree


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

    def close(self) -> None:
        self.database.close()
        self.lease.release()
