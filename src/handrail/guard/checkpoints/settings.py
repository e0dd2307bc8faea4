"""What a person may set about checkpoints."""

from pydantic import Field

from handrail.core.support.settings import Settings

MIB = 1024 * 1024


class CheckpointSettings(Settings):
    enabled: bool = True
    """Whether new checkpoints are taken. Existing ones can be undone either way."""
    max_file_bytes: int = Field(default=8 * MIB, ge=1, le=512 * MIB)
    """Larger files are set aside whole before a call, rather than recorded with every change."""
    max_store_bytes: int = Field(default=2048 * MIB, ge=MIB)
    """The cap on all checkpoints together. One workspace may use half of it."""
    max_files: int = Field(default=300_000, ge=1)
    """No further folder of a workspace is covered once it has this many files and folders."""
    keep_turns: int = Field(default=50, ge=1)
    """How many turns that changed files are kept for each workspace."""
    keep_saves: int = Field(default=200, ge=1)
    """How many checkpoints from before destructive calls are kept for each workspace."""
    keep_days: int = Field(default=14, ge=1)
    """Older turns are dropped, and so is a workspace that has had no turn for this long."""
    wait_ms: int = Field(default=2000, ge=0)
    """How long the end of a turn waits for its checkpoint, which then goes on in the background."""
