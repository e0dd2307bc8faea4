"""From what was observed to a verdict: references, comparators and the checks of a step."""
