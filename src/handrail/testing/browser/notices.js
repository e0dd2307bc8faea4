// Reports the text of toasts, alerts and dialogs as it appears, since it may be gone before anything reads it.
{
  const LIVE = 'dialog, [role=alert], [role=status], [role=dialog], [role=alertdialog], [role=tooltip], [aria-live]:not([aria-live=off])'
  const LONGEST = 300
  const MOST_ELEMENTS = 200
  const changed = new Set()
  const holders = new Set()
  let shown = new Map()

  const isHolder = (element) => element.matches(LIVE) || getComputedStyle(element).position === 'fixed'
  const blockOf = (element, holder) =>
    element !== holder && getComputedStyle(element).display === 'inline' ? blockOf(element.parentElement, holder) : element

  const findHolders = () => {
    for (const element of changed) {
      if (!element.isConnected) continue
      for (let node = element; node; node = node.parentElement) if (isHolder(node)) holders.add(node)
      const inside = element.querySelectorAll('*')
      for (const node of inside.length > MOST_ELEMENTS ? element.querySelectorAll(LIVE) : inside) if (isHolder(node)) holders.add(node)
    }
    changed.clear()
  }

  const look = () => {
    findHolders()
    const now = new Map()
    for (const holder of holders) {
      if (!holder.isConnected) holders.delete(holder)
      // A whole application may be laid out in one fixed element.
      if (!holder.isConnected || holder.textContent.length > 20 * LONGEST || (holder.innerText ?? '').length > LONGEST) continue
      const blocks = new Set()
      const walker = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT)
      while (walker.nextNode()) {
        const text = walker.currentNode
        if (now.has(text) || !text.data.trim()) continue
        if (!text.parentElement.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue
        now.set(text, text.data)
        if (shown.get(text) !== text.data) blocks.add(blockOf(text.parentElement, holder))
      }
      if (blocks.size) window.__handrailNotice([...blocks].map((block) => (block.innerText ?? '').trim()).join('\n'))
    }
    shown = now
  }

  const observer = new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) {
      for (const node of type === 'childList' ? addedNodes : [target]) {
        const element = node instanceof Element ? node : node.parentElement
        if (element) changed.add(element)
      }
    }
  })
  const observe = (root) => {
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter: ['class', 'style', 'hidden', 'open'] })
    return root
  }
  const attach = Element.prototype.attachShadow
  Element.prototype.attachShadow = function (options) {
    return observe(attach.call(this, options))
  }
  observe(document)
  setInterval(look, 40)
  // The browser's own bubble over a field that it will not submit.
  addEventListener('invalid', (event) => window.__handrailNotice(event.target.validationMessage), true)
}
