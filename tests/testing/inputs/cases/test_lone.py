import pytest

from tests.testing.inputs.cases.reading import read


@pytest.mark.parametrize(
    "content",
    [
        "# 改昵称\n\n登录后在设置里把昵称改成“小雨”。\n\n预期：页头显示“小雨”。",
        "# Basket\n\nPut two teas in the basket.\n\nExpected:\n- the badge says 2\n- the total is 12",
        "# Refund\n\n1. Open order 7\n2. Press Refund\n   - Expected: a dialog\n3. Confirm\n   - Expected: Refunded",
        "# Buscar\n\nPasos:\n1. Abrir la tienda\n2. Buscar té\n\nResultado esperado:\n- Dice «3 are shown»",
        "# Buscar\n\n**Pasos**\n1. Abrir la tienda\n2. Buscar té\n\n**Resultado**\n- Aparecen tres productos",
        "# Buscar\n\n## Pasos\n1. Abrir la tienda\n2. Buscar té\n\n## Resultado\n- Aparecen tres productos",
    ],
)
def test_a_title_with_unlabelled_steps_is_one_case(tmp_path, content):
    batch = read(tmp_path, "a.md", content)
    assert [case.text for case in batch.cases] == [content]
    assert "one case" in batch.notes[0].en


@pytest.mark.parametrize(
    "content",
    [
        "# Shop\n\nIt runs on port 80.\n\nExpected:\n- Open the cart. It is empty.\n- Open the menu. It has 3 teas.",
        "# Shop\n\nIt runs on port 80.\n\nExpected: all pages are quick\n\n- The cart is empty\n- The menu has 3 teas",
        "# Shop\n\n1. Empty cart\n   - Expected: no items\n2. Menu\n   - Expected: 3 teas",
        "# Shop\n\nCart:\n1. The cart is empty\n\nMenu:\n1. The menu has 3 teas",
        "# Shop\n\n## Cart\n1. Empty cart\n\n## Menu\n1. Three teas",
    ],
)
def test_a_list_of_cases_under_a_title_stays_a_list(tmp_path, content):
    assert len(read(tmp_path, "a.md", content).cases) == 2
