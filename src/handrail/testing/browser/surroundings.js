// For each of the elements that match a target: the texts that stand with it and with none of the others.
(matches) => {
  const ITEM = 'tr, li, article, [role=row], [role=listitem]'
  const PANEL = 'dialog, fieldset, form, section, [role=dialog], [role=alertdialog], [role=group], [role=region]'
  const above = (node) => node.parentElement ?? node.parentNode?.host
  const holders = new Map()
  for (const match of matches) {
    for (let node = match; node; node = above(node)) holders.set(node, (holders.get(node) ?? 0) + 1)
  }
  const textsOf = (scope, match) => {
    const texts = [scope !== match && scope.getAttribute('aria-label')]
    const walker = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT)
    while (texts.length < 200 && walker.nextNode()) {
      const { data, parentElement } = walker.currentNode
      if (data.trim() && !match.contains(parentElement) && parentElement.checkVisibility()) texts.push(data)
    }
    return texts.filter(Boolean).map((text) => text.replace(/\s+/g, ' ').trim())
  }
  const around = (match) => {
    let scope = match
    for (let up = above(match); up && holders.get(up) === 1 && !up.matches('body, main, [role=main]'); up = above(up)) {
      scope = up
      const texts = scope.matches(`${ITEM}, ${PANEL}`) ? textsOf(scope, match) : []
      if (!texts.length) continue
      // Among equals any text tells them apart, but a panel is known by its title.
      const title = scope.getAttribute('aria-label') ?? scope.querySelector('legend, h1, h2, h3, h4')?.innerText
      return { texts, marks: scope.matches(ITEM) ? texts : texts.filter((text) => text === title?.trim()) }
    }
    return { texts: textsOf(scope, match), marks: [] }
  }
  return matches.map((match) => ({ ...around(match), own: (match.innerText ?? '').split(/[\t\n]/).map((text) => text.trim()) }))
}
