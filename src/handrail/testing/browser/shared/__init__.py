"""Rules about pages that the engine and exported tests share. Exported tests get a copy of each module."""
