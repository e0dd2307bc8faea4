import pytest

from handrail.core.effects import External
from handrail.effects.programs.rules import entries
from handrail.guard.settings_schema import Pattern
from tests.effects.programs.pipeline import follow


def hazards(world, line):
    return [effect.hazard for effect in follow(world, line)[0] if isinstance(effect, External)]


@pytest.mark.parametrize("entry", list(entries()), ids=lambda entry: entry["examples"]["match"][0])
def test_each_entry_is_in_the_form_of_a_user_s_rule_and_fits_its_examples(world, entry):
    examples = Pattern.model_validate({key: value for key, value in entry.items() if key != "id"}).examples
    for line in examples.match:
        assert hazards(world, line) == ([entry["id"]] if "id" in entry else [])
    for line in examples.no_match:
        assert hazards(world, line) == []
