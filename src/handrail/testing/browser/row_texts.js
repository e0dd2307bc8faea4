// The texts of the row or list item that an element is or stands in, or null if there is none.
(element) => {
  const row = element.closest('tr, li, [role=row], [role=listitem]')
  if (!row) return null
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT)
  const texts = []
  while (walker.nextNode()) if (walker.currentNode.parentElement.checkVisibility()) texts.push(walker.currentNode.data)
  return texts.map((text) => text.replace(/\s+/g, ' ').trim()).filter(Boolean)
}
