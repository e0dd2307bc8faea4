// Keeps one Python sidecar alive: starts it, notices when it dies or freezes, and starts it again.
import { spawn } from 'node:child_process'
import { dirname } from 'node:path'
import { Peer } from './rpc.js'

const FIRST_RETRY_MS = 250
const LAST_RETRY_MS = 30_000
const EXIT_GRACE_MS = 4_500

export class Sidecar {
  #options
  #current
  #retry
  #retryMs = FIRST_RETRY_MS
  #stopped = false

  /** `greet(peer)` runs before any other call, and `lost()` when that sidecar is gone. `methods` are what Python may call. */
  constructor(options) {
    this.#options = { patienceSeconds: 15, ...options }
  }

  get isDown() {
    return !this.#current
  }

  /** The greeted peer. A sidecar that is down is started at once. */
  async ready() {
    if (this.#stopped) throw new Error('Handrail is shutting down')
    this.#current ??= this.#start()
    return this.#current.greeted
  }

  async call(method, params, signal) {
    return (await this.ready()).call(method, params, signal)
  }

  /** For what is only watched: lost if the sidecar is down. */
  notify(method, params) {
    this.#current?.greeted.then((peer) => peer.notify(method, params)).catch(() => {})
  }

  async stop() {
    this.#stopped = true
    clearTimeout(this.#retry)
    if (!this.#current) return
    const { child, ended, greeted } = this.#current
    const deadline = setTimeout(() => child.kill('SIGKILL'), EXIT_GRACE_MS)
    await greeted.catch(() => {}) // Notices that are already queued go out first.
    child.stdin.end()
    await ended
    clearTimeout(deadline)
  }

  #start() {
    const { python, userSite, methods, greet, lost, warn } = this.#options
    // The sidecar runs outside the sandbox, so nothing in a workspace may reach its import path.
    const isolation = userSite ? ['-E', '-P'] : ['-I']
    const child = spawn(python, [...isolation, '-X', 'utf8', '-m', 'handrail.sidecar'], {
      cwd: dirname(python),
      stdio: ['pipe', 'pipe', 'inherit'],
      detached: process.platform !== 'win32',
      windowsHide: true,
    })
    const peer = new Peer(child.stdout, child.stdin, methods)
    const { promise: ended, resolve } = Promise.withResolvers()
    const end = (error) => {
      if (this.#current?.child !== child) return
      this.#current = undefined
      clearInterval(watch)
      peer.close(error)
      child.kill('SIGKILL')
      resolve()
      lost()
      if (this.#stopped) return
      warn(`the sidecar is down (${error.message}); tool calls are denied until it is back`)
      clearTimeout(this.#retry)
      this.#retry = setTimeout(() => this.ready().catch(() => {}), this.#retryMs).unref()
      this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS)
    }
    const watch = this.#watch(child, peer, end)
    child.on('error', end)
    child.on('exit', (code, signal) => end(new Error(`it exited with ${signal ?? `code ${code}`}`)))
    const greeted = greet(peer).then(() => {
      this.#retryMs = FIRST_RETRY_MS
      return peer
    })
    greeted.catch(end)
    return { child, greeted, ended }
  }

  // A call may wait on a person for hours, so the deadline is on signs of life rather than on the call.
  // Counting ticks instead of reading the clock keeps a system sleep from looking like a freeze.
  #watch(child, peer, end) {
    const { patienceSeconds } = this.#options
    const extraForStartUp = 30
    let silentSeconds = -extraForStartUp
    child.stdout.on('data', () => (silentSeconds = 0))
    return setInterval(() => {
      if (!peer.busy) return
      if (++silentSeconds > patienceSeconds) end(new Error(`it gave no sign of life for ${patienceSeconds} s`))
      else peer.call('ping').catch(() => {})
    }, 1000).unref()
  }
}
