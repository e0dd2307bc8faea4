// Lets the program that launched the host act as its user, over the host's standard streams. driver.py is the other
// end. The host's own headless runner and SDK can send a prompt, but no slash command and no approval.
import { randomUUID } from 'node:crypto'
import { attach } from '../bridge/index.js'
import { Peer } from '../bridge/rpc.js'
import { callTool } from '../bridge/seams.js'

export const name = 'handrail-driver'
export const inject = ['agents', 'agentDefaultModel', 'commands', 'sessions', 'tools']

/** With `isSidecar`, that program also serves Handrail's features, and no sidecar is started. */
export async function apply(ctx, config) {
  const never = new AbortController().signal
  const opened = []
  const agentOf = (session) => ctx.agents.get(session)

  /** Waits for the agent and its subagents, then reports what it and Handrail last said, and how its turn ended. */
  async function settle(agent, since) {
    const { session } = agent
    for (let seen; seen !== session.seq || agent.status !== 'idle'; ) {
      await agent.whenIdle()
      seen = session.seq
      if (await ctx.get('subagents')?.waitForChildren?.(agent)) seen = undefined
    }
    await ctx.sessions.flush(session)
    const events = eventsOf(session, since)
    const said = events.filter(({ type }) => type === 'assistant/message').map(({ data }) => textOf(data.message))
    const end = events.findLast(({ type }) => type === 'turn/end')?.data.reason
    const own = events.findLast(({ type, data }) => type === 'command/run' && data.name === 'handrail')?.data.commandId
    const shown = events.find(({ type, data }) => type === 'command/done' && data.commandId === own)?.data.text
    const text = [said.findLast(Boolean), shown].filter(Boolean).join('\n\n')
    return { text, end: end?.kind ?? 'completed', error: end?.error?.message ?? '' }
  }

  const methods = {
    async open({ cwd, preset }) {
      const sessionId = `session-${randomUUID()}`
      const web = ctx.get('sessionController')
      if (web) {
        const workspace = await ctx.get('workspaceRegistry').create(cwd)
        await web.create({ sessionId, workspaceId: workspace.id, agentPreset: preset })
      } else {
        await ctx.agents.create({ sessionId, meta: { cwd }, agentOptions: ctx.agentDefaultModel.currentSelection() })
      }
      opened.push(sessionId)
      return sessionId
    },

    async resume({ session: resumeSessionId }) {
      await ctx.agents.resume({ resumeSessionId, agentOptions: ctx.agentDefaultModel.currentSelection() })
      opened.push(resumeSessionId)
    },

    async say({ session, text }, signal) {
      const agent = agentOf(session)
      const since = agent.session.seq
      signal.addEventListener('abort', () => agent.cancel({ kind: 'user' }))
      const command = (await ctx.commands.execute(agent, text, [], signal))?.result
      if (command?.kind === 'error') return { text: '', end: 'refused', error: command.text }
      if (!command && /^\/[a-z][\w-]*(\s|$)/.test(text)) {
        const known = ctx.commands.list(agent).map(({ name }) => `/${name}`)
        return { text: '', end: 'refused', error: `Unknown command. These exist: ${known.join(' ')}` }
      }
      if (!command) {
        agent.followup({ id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: 'user' } })
      }
      const reply = await settle(agent, since)
      return { ...reply, text: [command?.text, reply.text].filter(Boolean).join('\n') }
    },

    execute: async ({ tool: name, args }) => textOf(await callTool(ctx, { name, args, signal: never })),

    hasSecret: async ({ name }) => Boolean((await ctx.get('credentials')?.describe(name))?.configured),

    stop: ({ session }) => agentOf(session).cancel({ kind: 'user' }),

    ready: () => isReady,
  }

  const isReady = new Promise((resolve) => ctx.get('appReady').onReady(() => resolve()))
  const peer = new Peer(process.stdin, process.stdout, methods)
  process.stdin.on('end', async () => {
    peer.close(new Error('the driver has gone')) // This cancels the turns that it was waiting for.
    await isReady
    for (const session of opened) agentOf(session)?.cancel({ kind: 'user' })
    await Promise.allSettled(opened.map((session) => agentOf(session)?.whenIdle()))
    ctx.get('appExit')(0)
  })

  async function approve({ agent, toolName, callId, reason = '', signal }, next) {
    const made = eventsOf(agent.session).findLast(({ type, data }) => type === 'tool/call' && data.callId === callId)
    const call = `${toolName} ${made?.data.arguments ?? ''}`.trim()
    return (await peer.call('approve', { call, reason }, signal).catch(() => null)) ?? next()
  }
  async function answer({ questions: [first, ...others], signal }, next) {
    const { id, question, detail = '', intent } = first
    const said = others.length ? null : await peer.call('answer', { question, detail }, signal).catch(() => null)
    if (said === null) return next()
    if (said === false) throw Object.assign(new Error('the person closed the question'), { code: 'ASK_CANCELLED' })
    return { answers: [said === true ? { id, selected: [intent.approve] } : { id, selected: [], custom: said }] }
  }
  isReady.then(() => {
    ctx.on('approval/request', approve, { prepend: true })
    ctx.on('user-questions/request', answer, { prepend: true })
  })

  if (!config?.isSidecar) return
  await attach(ctx, ({ methods: services, greet }) => {
    Object.assign(methods, services)
    const greeted = greet(peer)
    return {
      ready: () => greeted,
      call: (...request) => greeted.then(() => peer.call(...request)),
      notify: (...notice) => void greeted.then(() => peer.notify(...notice)).catch(() => {}),
      stop() {},
    }
  })
}

const eventsOf = (session, since = 0) =>
  Array.from({ length: session.seq - since }, (_, offset) => session.eventAt(since + offset))

const textOf = ({ content }) => content.map((block) => (block.type === 'text' ? block.text : '')).join('')
