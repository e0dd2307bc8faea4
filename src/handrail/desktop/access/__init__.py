"""Who may do what: grants, the emergency stop, zones and the audit."""
