"""Run folders: the ledger, the results and evidence, their retention, and the quarantine."""
