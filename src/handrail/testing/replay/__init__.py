"""Recording a passing case, and running it again with no model."""
