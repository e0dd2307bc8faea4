import pytest

from handrail.core.effects import External, Run
from handrail.effects.command_patterns import CommandPattern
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


@pytest.mark.parametrize("command", ["./deploy.sh", "scripts/Deploy.PS1 prod", "python3 manage.py flush"])
def test_a_rule_matches_the_very_command_that_it_names(world, command):
    runs = [effect.argv for effect in follow(world, command)[0] if isinstance(effect, Run)]
    assert CommandPattern.of(command).match(runs[0]) is not None
