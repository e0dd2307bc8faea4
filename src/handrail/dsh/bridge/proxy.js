// Puts the sidecar's views behind the host's login. A route of the host's web server is public unless it checks.
import http from 'node:http'
import { pipeline } from 'node:stream'
import { rejectionOf } from './seams.js'

const FORWARDED = ['content-length', 'content-type', 'if-range', 'range']

export function mountProxy(ctx, sidecar) {
  ctx.inject(['webServer', 'connection'], (web) => {
    async function forward(request, response) {
      const refusal = rejectionOf(web.connection, request)
      if (refusal) return void response.writeHead(refusal).end()
      // An open page asks every second, which must not hurry the restarts of a sidecar that keeps failing.
      if (sidecar.isDown) throw new Error('down')
      const { port, secret } = await sidecar.call('web')
      const kept = Object.entries(request.headers).filter(([name]) => FORWARDED.includes(name))
      const headers = { ...Object.fromEntries(kept), 'x-handrail-secret': secret }
      const { method, url: path } = request
      const { promise: answered, resolve, reject } = Promise.withResolvers()
      const onward = http.request({ host: '127.0.0.1', port, method, path, headers, agent: false }, resolve)
      request.pipe(onward.on('error', reject))
      response.on('close', () => onward.destroy())
      const answer = await answered
      const { connection: _, ...returned } = answer.headers
      pipeline(answer, response.writeHead(answer.statusCode, returned), () => {})
    }

    const handler = (request, response) =>
      forward(request, response).catch(() => (response.headersSent ? response.destroy() : response.writeHead(502).end()))
    web.effect(() => web.webServer.register({ kind: 'prefix', path: '/handrail', handler }))
  })
}
