// The list that an element is, or is an item of: how many levels up it is, and CSS for the element's like in every item.
(element, rows) => {
  const TABLE = 'table, [role=table], [role=grid], [role=treegrid]'
  const LIST = 'ul, ol, [role=list], [role=listbox], [role=menu], [role=tablist], [role=tree]'
  const ITEM = '[role=listitem], [role=option], [role=menuitem], [role=tab], [role=treeitem]'
  if (element.matches(TABLE)) return { up: 0, css: rows }
  if (element.matches(LIST)) return { up: 0, css: element.querySelector(ITEM) ? ITEM : ':scope > li' }

  const line = []
  for (let node = element; node && node !== document.body; node = node.parentElement) line.push(node)
  const place = (node) => [...node.parentNode.children].filter((other) => other.localName === node.localName).indexOf(node)
  const step = (node) => ` > ${node.localName}:nth-of-type(${place(node) + 1})`
  // From an item down to the element. A wrapper that holds nothing else says the same, and is less likely to change.
  const descent = (item) =>
    item.innerText?.trim() === element.innerText?.trim() && element.innerText.trim()
      ? ''
      : line.slice(0, line.indexOf(item)).reverse().map(step).join('')

  const row = line.find((node) => node.matches('tr, [role=row]') && node.closest(TABLE))
  if (row) {
    const cell = line[line.indexOf(row) - 1]
    const column = cell ? ` > :nth-child(${[...row.children].indexOf(cell) + 1})${descent(cell)}` : ''
    return { up: line.indexOf(row.closest(TABLE)), css: `:is(${rows})${column}` }
  }

  const kind = (node) => node.localName + (node.classList[0] ? `.${CSS.escape(node.classList[0])}` : '')
  const shape = (node) => node.firstElementChild?.localName
  const repeats = (node) =>
    [...node.parentNode.children].some(
      (other) => other !== node && kind(other) === kind(node) && shape(other) === shape(node) && other.checkVisibility(),
    )
  const marked = line.find((node) => node.matches(`li, ${ITEM}`))
  if (marked?.role && marked.parentElement?.closest(LIST)) {
    return { up: line.indexOf(marked.parentElement.closest(LIST)), css: `[role=${marked.role}]${descent(marked)}` }
  }
  const item = marked ?? line.find((node) => node.classList[0] && repeats(node)) ?? line.find(repeats)
  if (item?.parentElement) {
    return { up: line.indexOf(item) + 1, css: `:scope > ${marked ? item.localName : kind(item)}${descent(item)}` }
  }
  // A list of one, which only its looks can tell.
  return element.classList[0] ? { up: line.length, css: kind(element) } : null
}
