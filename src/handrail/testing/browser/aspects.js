// An element's state or appearance, or null if it has none of that kind.
(element, aspect) => {
  const above = (node) => node.parentElement ?? node.parentNode?.host
  const upwards = (node) => (node ? [node, ...upwards(above(node))] : [])
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
  const texts = []
  while (walker.nextNode()) if (walker.currentNode.parentElement.checkVisibility()) texts.push(walker.currentNode)
  // Its text may be styled by an element further in.
  const longest = texts.filter((text) => text.data.trim()).sort((a, b) => b.data.trim().length - a.data.trim().length)[0]
  const writer = longest?.parentElement ?? element
  // A canvas knows every way of writing a colour, and blends those that are see-through.
  const blend = (colors) => {
    const canvas = new OffscreenCanvas(1, 1).getContext('2d')
    for (const color of ['white', ...colors]) {
      canvas.fillStyle = color
      canvas.fillRect(0, 0, 1, 1)
    }
    return `#${[...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)].map((part) => part.toString(16).padStart(2, '0')).join('')}`
  }
  const backgrounds = () => upwards(writer).reverse().map((node) => getComputedStyle(node).backgroundColor)
  const box = () => element.getBoundingClientRect()
  const clips = (node) => /hidden|clip/.test(getComputedStyle(node).overflow)
  const overflows = (node) => node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 1
  const leaves = (outer, inner = box()) =>
    Math.max(outer.left - inner.left, inner.right - outer.right, outer.top - inner.top, inner.bottom - outer.bottom) > 1
  const BOX = 'input:is([type=checkbox], [type=radio]), [aria-checked], [aria-selected], [aria-pressed], [aria-current]'
  const chroma = (color) => {
    const channels = color.match(/\w\w/g).map((part) => parseInt(part, 16))
    return Math.max(...channels) - Math.min(...channels)
  }
  // A chip, a tab or a pager's item may have only a class to say so. Without one, only a marked neighbour shows that it is not.
  const isMarkedAsChosen = () => {
    const isMarked = (node) => [...node.classList].some((name) => /(?<!not-)(^|[-_])(active|selected|checked|current)$/.test(name))
    const own = upwards(element).slice(0, 3).filter((node) => node.textContent.trim() === element.textContent.trim())
    if (own.some(isMarked)) return true
    return [...own.at(-1).parentNode.children].some((other) => [other, ...other.children].some(isMarked)) ? false : null
  }
  const aspects = {
    // The colour that a person would call it: the strongest of its text, its box and its icon.
    tint: () => {
      const said = (node) => (node.innerText ?? '').replace(/[^\p{L}\p{N}]/gu, '')
      const isItsOwn = (node) => element.contains(node) || (said(element) && said(node) === said(element) && !node.matches('body, html'))
      const boxes = upwards(writer).filter(isItsOwn)
      const icons = [...boxes.at(-1).querySelectorAll('svg, i')].filter((icon) => icon.checkVisibility())
      const painted = boxes.flatMap((node) => {
        const style = getComputedStyle(node)
        const edges = ['Left', 'Bottom'].filter((side) => parseFloat(style[`border${side}Width`])).map((side) => style[`border${side}Color`])
        return [style.backgroundColor, ...edges]
      })
      const outline = element.matches('input, textarea, select') && aspects.border()
      const others = [...painted, ...icons.map((icon) => getComputedStyle(icon).color), outline].filter(Boolean).map((color) => blend([color]))
      // Dark text is seldom quite grey.
      const [own, strongest] = [aspects.color(), others.sort((a, b) => chroma(b) - chroma(a))[0]]
      return strongest && chroma(own) < 40 && chroma(strongest) >= 12 ? strongest : own
    },
    color: () => blend([...backgrounds(), getComputedStyle(writer).color]),
    background: () => blend(backgrounds()),
    // Component libraries draw a field's border on a wrapper, and often as a shadow.
    border: () => {
      const drawn = upwards(element).slice(0, 3).map((node) => {
        const style = getComputedStyle(node)
        return parseFloat(style.borderBottomWidth) ? style.borderBottomColor : style.boxShadow.match(/\w+\(.*?\)/)?.[0]
      })
      return drawn.some(Boolean) ? blend([...backgrounds(), drawn.find(Boolean)]) : null
    },
    decoration: () =>
      upwards(writer).map((node) => getComputedStyle(node).textDecorationLine).find((line) => line !== 'none') ?? 'none',
    bold: () => getComputedStyle(writer).fontWeight >= 600,
    italic: () => getComputedStyle(writer).fontStyle !== 'normal',
    left: () => Math.round(box().left + scrollX),
    top: () => Math.round(box().top + scrollY),
    width: () => Math.round(box().width),
    height: () => Math.round(box().height),
    // A link has no disabled state, so pages make it deaf to the pointer. A modal does that to all that is behind it.
    deaf: () => {
      const control = element.closest('a, button, [role=button], [role=link]') ?? element
      return getComputedStyle(control).pointerEvents === 'none' && getComputedStyle(above(control)).pointerEvents !== 'none'
    },
    focused: () => element.matches(':focus-within'),
    checked: () => {
      const inside = element.querySelectorAll(BOX)
      const state = element.matches(BOX) ? element : (element.control ?? (inside.length === 1 ? inside[0] : element.closest(BOX)))
      if (!state) return isMarkedAsChosen()
      return state.checked ?? (state.ariaChecked ?? state.ariaSelected ?? state.ariaPressed ?? state.ariaCurrent) !== 'false'
    },
    selected: () => {
      if (element.selectedOptions) return [...element.selectedOptions].map((option) => option.label).join(', ')
      if (element.role !== 'combobox') return null
      // A component library's select draws the choice beside an empty field.
      const isItsOwn = (node) => node.querySelectorAll('input, label').length <= 1 && node.offsetHeight < 4 * Math.max(element.offsetHeight, 24)
      const texts = upwards(element).slice(0, 4).filter(isItsOwn).map((node) => node.innerText.trim())
      return element.value || (texts.find(Boolean) ?? '').split(/\n+/).join(', ')
    },
    covered: () => {
      element.scrollIntoView({ block: 'center', behavior: 'instant' })
      const { left, top, width, height } = box()
      const shares = [0.1, 0.5, 0.9]
      const root = element.getRootNode()
      const fronts = shares.flatMap((x) => shares.map((y) => root.elementFromPoint(left + x * width, top + y * height)))
      return fronts.some((front) => front && !element.contains(front) && !front.contains(element))
    },
    cut_off: () =>
      upwards(writer).some((node) => clips(node) && (element.contains(node) ? overflows(node) : leaves(node.getBoundingClientRect()))),
  }
  return aspects[aspect]()
}
