"""What comes back from the person: clicks on cards, and the message that pairs a chat."""
