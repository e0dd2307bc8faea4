"""The second reading: a model with no history holds the assertions to the case. It can only lower a verdict."""
