// How an element's text differs from the value that a person reads in it.
(element) => {
  const parts = [element, ...element.querySelectorAll('*')].filter((part) => part.checkVisibility())
  const isForScreenReaders = (part) => part.offsetWidth <= 1 && part.offsetHeight <= 1 && getComputedStyle(part).position === 'absolute'
  // An icon font draws a word as a picture.
  const isIcon = (part) => !part.childElementCount && /icons?\b|symbols/i.test(getComputedStyle(part).fontFamily.split(',')[0])
  const unseen = parts.slice(1).filter((part) => isForScreenReaders(part) || isIcon(part)).map((part) => part.innerText?.trim())
  const label = element.innerText?.trim().match(/^[^:：\d\n]{0,30}\p{L} ?(：|:(?=\s))/u)?.[0]
  return {
    anyCase: parts.some((part) => getComputedStyle(part).textTransform !== 'none'),
    asides: [...new Set([...unseen, label].filter(Boolean))],
  }
}
