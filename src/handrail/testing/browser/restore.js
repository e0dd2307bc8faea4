// Builds the snapshots of a page's frames again, one after another in this blank document.
(snapshots) => {
  const built = (copy) => {
    if (typeof copy === 'string') return copy
    const element = document.createElementNS(copy.space, copy.name)
    for (const [name, value] of copy.attributes) if (/^[a-z_][\w.-]*$/i.test(name)) element.setAttribute(name, value)
    if (element.style) element.style.cssText = copy.style
    element.append(...copy.children.map(built))
    if (copy.shadow) element.attachShadow({ mode: 'open' }).append(...copy.shadow.map(built))
    return Object.assign(element, copy.state)
  }
  document.body.replaceWith(...snapshots.map((snapshot) => built(JSON.parse(snapshot))))
}
