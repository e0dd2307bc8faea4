// What the markup calls the icon of an element that has no words.
(element) => {
  const parts = [element, ...element.querySelectorAll('*')]
  const ICON = /icon-(?!only)|^(fa|bi|mdi|lucide|ti)-|close|clear/
  const names = parts.flatMap((part) => [
    part.title,
    part.dataset?.icon,
    part.dataset?.originalTitle,
    part.localName === 'use' && part.href.baseVal.split('#').at(-1),
    ...[...part.classList].filter((name) => ICON.test(name)),
  ])
  return [...new Set(names.filter(Boolean))].slice(0, 3).join(' ').slice(0, 60)
}
