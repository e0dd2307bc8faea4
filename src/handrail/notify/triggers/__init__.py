"""When a notice is due: from the events of agents, and from hosts that have crashed."""
