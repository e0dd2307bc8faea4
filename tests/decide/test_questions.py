from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.decide.questions import Question
from tests.typesafe import choice, noul, score

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["0.9", "none", "0", 10**400, 1])
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["none", "0"]), inner))
ANSWERS = st.fixed_dictionaries(dict.fromkeys(["noul", "choice", "confidence", "probabilities"], JSON))


@given(st.sampled_from(["authorize", "select", "risk"]), ANSWERS | JSON)
def test_anything_is_either_refused_or_a_probability(channel, raw):
    with suppress(ValueError):
        answer = Question.of(channel).read(raw)
        assert 0 <= answer.probability <= 1
        assert channel != "authorize" or (type(raw["noul"]) in (int, float) and raw["noul"] == answer.probability)


@pytest.mark.parametrize(
    ("channel", "raw"),
    [
        *(("authorize", noul(value)) for value in (-0.01, 1.01, True, "1", [1], float("nan"), float("inf"))),
        ("authorize", {"type": "choice", "noul": 1}),
        ("select", choice("other")),
        ("select", choice("project_readme", confidence=1.5)),
        ("select", choice("project_readme") | {"choice": "project_manifest"}),
        ("select", choice("project_readme") | {"probabilities": {"project_readme": 0.97}}),
        ("risk", score(0, 0, 0, 0, 1)),
    ],
)
def test_an_unsound_answer_is_refused(channel, raw):
    with pytest.raises(ValueError):  # noqa: PT011
        Question.of(channel).read(raw)


def test_rounding_is_tolerated_and_a_tie_takes_the_higher_risk():
    assert Question.of("risk").read(score(0.49, 0, 0, 0.49)).value == 3
