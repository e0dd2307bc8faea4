// Opens the login address in the person's browser. The host's own opener takes its executable for Node, which the
// wheel's is not.
import { spawn } from 'node:child_process'

export const inject = ['connection', 'webApp']

let isOpened = false // The host applies its plugins again whenever a patch file changes.

export function apply(ctx, { python }) {
  ctx.get('appReady').onReady(() => {
    if (isOpened) return
    isOpened = true
    const address = ctx.connection.authenticatedUrl(ctx.webApp.getAdvertisedUrl())
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/KEY|PASSWORD|SECRET|TOKEN/i.test(name)))
    spawn(python, ['-I', '-m', 'webbrowser', '-t', address], { env, stdio: 'ignore', detached: true, windowsHide: true })
      .on('error', () => {}) // The address has been printed.
      .unref()
  })
}
