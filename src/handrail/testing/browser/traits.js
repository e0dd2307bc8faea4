// The ways in which an element might be found again, the most lasting first.
(element) => {
  const above = (node) => node.parentElement ?? node.parentNode?.host
  const isChosen = (name) => /^[a-z][a-z_-]*\d?$/i.test(name) && !/^(css|sc|jsx)-|^(active|focus|hover|selected)|[_-]\d$/.test(name)
  const attribute = (node, name) => node.hasAttribute(name) && `[${name}=${JSON.stringify(node.getAttribute(name))}]`
  const testId = (node) => ['data-testid', 'data-test', 'data-cy'].map((name) => attribute(node, name)).find(Boolean)
  const selectors = (node) => {
    const own = [isChosen(node.getAttribute('id') ?? '') && `#${node.getAttribute('id')}`, attribute(node, 'name')]
    const classes = [...node.classList].filter(isChosen).slice(0, 3).map((name) => `.${name}`)
    return [testId(node), ...own, ...classes, attribute(node, 'type')].filter(Boolean).map((part) => node.localName + part)
  }
  const ancestors = []
  for (let node = above(element); node && node !== document.body; node = above(node)) ancestors.push(node)
  const LANDMARK = 'main, nav, header, footer, aside, dialog, form, table'
  const place = (node) => [...node.parentNode.children].filter((sibling) => sibling.localName === node.localName).indexOf(node)
  const ROLES = {
    'h1, h2, h3, h4, h5, h6': 'heading',
    'button, input:is([type=button], [type=submit], [type=reset])': 'button',
    'a[href]': 'link',
    '[type=checkbox]': 'checkbox',
    '[type=radio]': 'radio',
    '[type=search]': 'searchbox',
    '[type=number]': 'spinbutton',
    'input, textarea': 'textbox',
    select: 'combobox',
    td: 'cell',
    li: 'listitem',
    output: 'status',
  }
  const isInItem = element.parentElement?.matches('tr, li, article, [role=row], [role=listitem]')
  const cell = element.closest(':is(tr, [role=row]) > *')
  const inCell = [element, ...ancestors].slice(0, [element, ...ancestors].indexOf(cell)).reverse()
  // A label that is not tied to its field is the text that comes first in the smallest box around both.
  const labelIn = (box) => {
    const walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT)
    while (walker.nextNode() && walker.currentNode.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING) {
      const text = walker.currentNode.data.replace(/\s+/g, ' ').trim()
      if (/\p{L}/u.test(text) && walker.currentNode.parentElement.checkVisibility()) return text
    }
  }
  const FIELD = 'input:not([type=hidden]), select, textarea'
  const boxes = element.matches(FIELD) ? ancestors.filter((node) => node.querySelectorAll(FIELD).length === 1) : []
  // What has been chosen may stand before the field too, so a real label comes first.
  const label = boxes.map((box) => box.querySelector('label')).find(Boolean) ?? boxes.find(labelIn)
  // A grid may be drawn with no roles at all. Its rows are alike, and each has several parts.
  const kind = (node) => node.localName + (isChosen(node.classList[0] ?? '') ? `.${node.classList[0]}` : '')
  const isRow = (node) =>
    node.childElementCount > 1 && kind(node).includes('.') && [node.previousElementSibling, node.nextElementSibling].some((other) => other && kind(other) === kind(node))
  const rowAt = cell ? -1 : ancestors.slice(0, 4).findIndex(isRow)
  const inRow = [element, ...ancestors].slice(0, rowAt + 1).reverse().map((node) => `:nth-child(${[...node.parentNode.children].indexOf(node) + 1})`)
  const row = element.closest('tr, [role=row]')
  const belowRow = [element, ...ancestors].slice(0, [element, ...ancestors].indexOf(row)).reverse()
  return {
    // The way down from its table row, or null if it is in none.
    fromRow: row && belowRow.map((node) => ` > ${node.localName}:nth-of-type(${place(node) + 1})`).join(''),
    inAnyRow: rowAt < 0 ? '' : [kind(ancestors[rowAt]), ...inRow].join(' > '),
    label: (label && labelIn(label)) ?? '',
    // Its like in every cell of every row.
    inAnyCell: [':is(tr, [role=row]) > :is(td, tbody th, [role=cell], [role=gridcell])', ...inCell.map((node) => `${node.localName}:nth-of-type(${place(node) + 1})`)].join(' > '),
    role: element.getAttribute('role') ?? Object.entries(ROLES).find(([kind]) => element.matches(kind))?.[1] ?? '',
    tag: element.localName,
    // What a field says is its options or its value, and no name.
    text: element.matches('select, textarea, [contenteditable]') ? '' : (element.innerText ?? ''),
    testId: testId(element) ? element.localName + testId(element) : '',
    // Its column, which a text beside it can then narrow to one row.
    selectors: [...selectors(element), ...(isInItem ? [`${element.localName}:nth-of-type(${place(element) + 1})`] : [])],
    scopes: ancestors.flatMap((node) => [...selectors(node).slice(0, 2), ...(node.matches(LANDMARK) ? [node.localName] : [])]),
    path: ['body', ...(element === document.body ? [] : [element, ...ancestors]).reverse().map((node) => `${node.localName}:nth-of-type(${place(node) + 1})`)].join(' > '),
  }
}
