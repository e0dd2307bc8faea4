// When agents work, rest and wait for a person, and answers to their prompts from outside the host's own page.
import { randomUUID } from 'node:crypto'
import { rootOf } from './seams.js'
import { describeSession, message } from './services.js'

const RECALLED = new Set(['turn/start', 'turn/end', 'llm/retry'])
const RECALLED_EVENTS = 500
const RECALLED_MS = 600_000
const ANSWER_CHARACTERS = 4000
const ACTIVE_FIBER = 2
const FAULT_MS = 5000
const ESCALATION = 'escalate sandbox to '
const DRIVER = 'handrail-driver'

// These outlive a reload of the plugin, as turns and prompts do.
const recent = []
const prompts = new Map()
const jobs = new Map()
const traces = new WeakMap()
let send

/** `notify(event)` sends one to the sidecar. `leave()` says why the plugin is being unloaded. */
export function watchAgents(ctx, notify) {
  send = notify
  const event = (type, session, data) => ({ type, session: describeSession(ctx, session), data })
  const agents = () => ctx.get('agents')?.list() ?? []
  const agentOf = (id) => ctx.get('agents')?.get(id)
  const running = () => agents().filter(({ status }) => status === 'running')
  const described = (session, title) => event('session/described', session, namesOf(ctx, session, title))

  ctx.on('agent/assistant-stream', ({ agent }) => void touch(agent.session))
  ctx.on('agent/created', ({ agent }) => void send(described(agent.session)))
  ctx.on('agent/status', ({ agent: { session }, status }) => {
    const trace = touch(session)
    const answer = status === 'idle' ? textOf(trace.reply) : ''
    if (status === 'running') send(described(session))
    Object.assign(trace, { reply: undefined, status: event('agent/status', session, { status, at: trace.at, answer }) })
    send(remember(trace.status))
  })
  ctx.on('session/event', (session, { type, data }) => {
    const trace = touch(session)
    if (RECALLED.has(type)) remember(event(type, session, data))
    if (type === 'turn/start') trace.turn = event(type, session, data)
    else if (type === 'assistant/message') trace.reply = data.message
    else if (type === 'session/title') send(described(session, data.title))
    else if (type === 'approval/decided') prompts.delete(data.id)
    else if (type === 'job/registered') jobs.set(data.jobId, event(type, session, data))
    else if (type === 'job/settled') jobs.delete(data.jobId)
    else if (type === 'approval/asked' && !isAnswered(session, data)) {
      const call = { args: trace.calls.get(data.callId), cwd: ctx.get('workingDirectory')?.get(session) }
      const opened = event('approval/opened', session, { ...data, ...call })
      prompts.set(data.id, { opened })
      send(opened)
    }
  })

  // An approval names its call, but does not carry the arguments.
  function noteCall({ agent, callId, arguments: args }, next) {
    if (agent) touch(agent.session).calls.set(callId, args)
    return next()
  }
  ctx.on('tools/pre-execute', noteCall, { prepend: true })
  ctx.on('tools/result', ({ agent, callId }) => {
    if (agent) for (const held of [touch(agent.session).calls, touch(agent.session).escalations]) held.delete(callId)
  })

  // The person has let this call leave the sandbox already, in their answer to Handrail's request.
  const isAnswered = (session, { callId, reason }) => touch(session).escalations.has(callId) && reason?.startsWith(ESCALATION)

  function approval(request, next) {
    if (isAnswered(request.agent.session, request)) return 'allowed-once'
    // The request does not carry the id under which it was announced.
    const isIt = ({ answer, opened: { type, session, data } }) =>
      !answer && type === 'approval/opened' && session.id === request.agent.id && data.callId === request.callId
    const prompt = [...prompts.values()].find(isIt)
    return prompt ? race(prompt, request, next) : next()
  }

  async function question(request, next) {
    const [id, session] = [randomUUID(), request.agent?.session]
    const prompt = { opened: event('question/asked', session, { id, questions: request.questions }) }
    prompts.set(id, prompt)
    send(prompt.opened)
    let result
    try {
      return (result = await race(prompt, request, next))
    } finally {
      prompts.delete(id)
      send({ ...prompt.opened, type: 'question/closed', data: { id, chosen: result?.answers?.map((answer) => answer.selected) } })
    }
  }

  // The host's own answerers hold a request without passing it on, so these go in front of them, and last.
  let faultAt = -Infinity
  const listen = () => {
    ctx.on('approval/request', approval, { prepend: true })
    ctx.on('user-questions/request', question, { prepend: true })
    ctx.effect(() => onFatalError(() => (faultAt = performance.now())))
  }
  ctx.effect(() => {
    let timer
    const forget = ctx.get('appReady')?.onReady(() => (timer = setTimeout(listen)))
    return () => {
      forget?.()
      clearTimeout(timer)
    }
  })

  const methods = {
    catch_up: ({ since }) => [
      ...agents().map(({ session }) => described(session)),
      ...recent.filter(({ time }) => time >= Math.max(since * 1000, Date.now() - RECALLED_MS)).map((entry) => entry.event),
      ...running().flatMap(({ session }) => [traces.get(session)?.status, traces.get(session)?.turn].filter(Boolean)),
      ...[...prompts.values()].map(({ opened }) => opened),
      ...jobs.values(),
    ],

    silences: () =>
      running().map(({ session }) => {
        const since = (traces.get(session) ?? touch(session)).at
        const isChild = ({ session: { header } }) => header.origin === 'subagent' && header.parentSession === session.header.id
        const seconds = performance.now() / 1000 - since
        return { session: describeSession(ctx, session), since, seconds, has_busy_children: running().some(isChild) }
      }),

    answer_prompt: ({ id, answer }) => prompts.get(id)?.answer?.(answer) ?? false,

    stop_agent({ session, conversation }) {
      for (const id of new Set([session, conversation])) agentOf(id)?.cancel({ kind: 'user' })
    },

    attendance({ session }) {
      const [agent, gateway] = [agentOf(session), ctx.get('webServer') && ctx.get('typertGateway')]
      if (!agent) return {}
      const asks = (ctx.get('approval')?.effectivePolicy(agent.session) ?? 'never') !== 'never'
      const hasPage = gateway?.hasLiveClient?.()
      // With no page open, the web app would keep a prompt that nobody sees. The program that drives a host sees it too.
      const isDriven = () => [...(ctx.get('loader')?.entries() ?? [])].some(({ options }) => options.id === DRIVER)
      const sandbox = ctx.get('sandboxPolicy')?.resolve?.({ session: agent.session }).mode
      return { asks, hasPage, sandbox, canPrompt: asks && (hasPage !== false || isDriven()) }
    },

    approve_escalation: ({ session, callId }) => void touch(agentOf(session).session).escalations.add(callId),

    async reach({ conversation, resumes }) {
      if (resumes && !agentOf(conversation)) await ctx.get('sessionController')?.resolveAgent?.(conversation)
      return Boolean(agentOf(conversation))
    },

    tell({ session, conversation, text, wakes }) {
      const agent = agentOf(agentOf(session)?.status === 'running' ? session : conversation)
      agent[wakes ? 'steer' : 'inject'](message(text))
    },

    say_as_person: ({ conversation, text }) => void agentOf(conversation).steer({ ...message(text), source: { kind: 'user' } }),
  }

  // The host's services are gone by the time it leaves.
  const planned = ctx.get('profileContext')?.name === 'headless' ? 'dismissed' : 'exit'
  function leave() {
    const exit = performance.now() - faultAt < FAULT_MS ? 'fault' : planned
    notify(event('host/leaving', undefined, { how: rootOf(ctx).fiber.state === ACTIVE_FIBER ? 'reload' : exit }))
  }
  return { methods, leave }
}

/** The first answer wins, and the other side's prompt is withdrawn. Where the host can ask nobody, nothing waits. */
async function race(prompt, request, next) {
  if (Object.isFrozen(request)) return next()
  const [outer, settled, remote] = [request.signal, new AbortController(), Promise.withResolvers()]
  const signal = (request.signal = AbortSignal.any([settled.signal, outer].filter(Boolean)))
  let isTaken = false
  prompt.answer = (answer) => {
    if (isTaken || signal.aborted) return false
    remote.resolve(answer)
    return (isTaken = true)
  }
  try {
    return await Promise.race([next(), remote.promise])
  } finally {
    request.signal = outer
    settled.abort()
  }
}

function namesOf(ctx, session, title) {
  try {
    const folder = describeSession(ctx, session).workspace
    const workspace = ctx.get('workspaceRegistry')?.list().find(({ path }) => path === folder)?.title
    return { title: title ?? ctx.get('sessionTitle')?.get(session)?.title, workspace }
  } catch {
    return { title } // The registry throws until it has loaded.
  }
}

function touch(session) {
  if (!traces.has(session)) traces.set(session, { calls: new Map(), escalations: new Set() })
  const trace = traces.get(session)
  trace.at = performance.now() / 1000
  return trace
}

function remember(event) {
  if (recent.push({ time: Date.now(), event }) > RECALLED_EVENTS) recent.shift()
  return event
}

// The host unloads its plugins after a fatal error just as it does for a clean exit.
function onFatalError(listener) {
  // Listening where the host does not would keep the error from ending it.
  const kinds = ['unhandledRejection', 'uncaughtException'].filter((kind) => process.listenerCount(kind))
  for (const kind of kinds) process.prependListener(kind, listener)
  return () => kinds.forEach((kind) => process.off(kind, listener))
}

const textOf = (message) =>
  (message?.content ?? []).map((block) => (block.type === 'text' ? block.text : '')).join('').slice(0, ANSWER_CHARACTERS)
