// Leaves for a blank page, unless a permission has been granted or refused: Chromium keeps that for the context's life.
async () => {
  const names = [
    'notifications', 'geolocation', 'camera', 'microphone', 'clipboard-read', 'midi', 'idle-detection',
    'window-management', 'local-fonts', 'persistent-storage',
  ]
  const states = isSecureContext ? await Promise.all(names.map((name) => navigator.permissions.query({ name }))) : []
  if (states.some(({ state }) => state !== 'prompt')) return false
  // This drops every listener, so that nothing is stored or sent on the way out.
  document.open()
  // A navigation of the page's own keeps its process.
  setTimeout(() => location.replace('about:blank'))
  return true
}
