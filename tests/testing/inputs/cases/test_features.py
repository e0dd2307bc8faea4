import pytest

from handrail.core.errors import UserError
from tests.testing.inputs.cases.reading import parts, read, tasks

FEATURE = '''@shop
Feature: Delivery
  It runs at http://shop.

  Background:
    Given a full basket

  @TC-7
  Scenario: Collecting
    When I collect
      """
      by bike
      """
    Then it is free
    But it is slow

  Rule: Far away
    Background:
      Given a boat

    Scenario Outline: To <place>
      When I send it to <place>
        | cost (€) | <cost (€)> |
      Then it costs <cost (€)>

      @far
      Examples:
        | place      | cost (€) | why   |
        | <cost (€)> | 9.50     | storm |
        | Skye       | 007      |       |
'''


@pytest.mark.parametrize("name", ["a.feature", "a.txt"])
def test_each_scenario_and_example_is_a_case(tmp_path, name):
    batch = read(tmp_path, name, FEATURE)
    assert parts(batch) == [
        ("TC-7", "Collecting", ['I collect\n"""\nby bike\n"""'], ["it is free", "it is slow"]),
        ("", "To <cost (€)>", ["I send it to <cost (€)>\n| cost (€) | 9.50 |"], ["it costs 9.50"]),
        ("", "To Skye", ["I send it to Skye\n| cost (€) | 007 |"], ["it costs 007"]),
    ]
    assert [(case.line, case.tags, case.preconditions) for case in batch.cases[:2]] == [
        (9, ["shop", "TC-7"], ["a full basket"]),
        (29, ["shop", "far"], ["a full basket", "a boat"]),
    ]
    assert all(words in tasks(batch)[1] for words in ("http://shop", "Given a full basket", "Far away", "why: storm"))
    assert "boat" not in tasks(batch)[0]


@pytest.mark.parametrize(
    "content",
    [
        "# language: zh-CN\n功能: 商店\n场景: a\n当b\n那么c",
        "功能：商店\n场景：a\n当 b\n那么 c",
        "# language: fr\nFonctionnalité: F\nScénario: a\nQuand b\nAlors c",
    ],
)
def test_other_languages(tmp_path, content):
    assert parts(read(tmp_path, "a.feature", content)) == [("", "a", ["b"], ["c"])]


def test_an_empty_scenario_is_named_in_a_note(tmp_path):
    batch = read(tmp_path, "a.feature", "Feature: F\nScenario: later\nScenario: a\nWhen b")
    assert len(batch.cases) == 1
    assert batch.notes[0].en.endswith("left out: 2.")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "no scenario"),
        ("Feature: F\nScenario: a\nWhen b\nand c", "line 4: This is not valid Gherkin: .* got 'and c'"),
        ("# language: xx\nFeature: F", "line 1: .* Language not supported"),
        ("Feature: F\nScenario 1: a\nWhen b\nScenario: c\nWhen d", 'line 2: .*"Scenario 1: a" as a description'),
        pytest.param("Feature: F" + "\n" * 100_001, "limit of 100,000 lines", id="long"),
    ],
)
def test_refused(tmp_path, content, said):
    with pytest.raises(UserError, match=said):
        read(tmp_path, "a.feature", content)
