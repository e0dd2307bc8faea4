"""From a notice to the person: its words, the outbox, and the sender that empties it."""
