// What the sidecar may ask of the host, and how the host's objects are described to it.
import { randomUUID } from 'node:crypto'
import { access } from 'node:fs/promises'
import { booted, definitionOf, originOf } from './seams.js'

export function describeSession(ctx, session) {
  if (!session) return { id: '', workspace: process.cwd(), conversation: '' }
  let { header } = session
  let conversation = header.id
  // A fork has a parent too, but belongs to the person.
  while (header?.origin === 'subagent') {
    conversation = header.parentSession ?? ''
    const parent = ctx.get('agents')?.get(conversation)?.session.header
    if (!parent) break
    header = parent
  }
  return { id: session.header.id, workspace: header.cwd ?? process.cwd(), conversation }
}

export async function describeCall(ctx, exec) {
  const [{ agent, callId, name, arguments: args, signal }, tool] = [exec, definitionOf(ctx, exec)]
  const session = describeSession(ctx, agent?.session)
  const directories = agent && ctx.get('workingDirectory')
  let cwd = directories?.get(agent.session) ?? session.workspace
  // The host leaves a directory that has gone. Having it check every time would cost each call two trips to the disk.
  if (directories) await access(cwd).catch(async () => (cwd = await directories.ensure(agent, signal)))
  const shell = agent && lastingShell(ctx, agent, name, tool)
  return { id: callId ?? '', tool: name, args, cwd, session, shell, definition: describeTool(tool) }
}

// In MCP's form, and only how each text starts, since this goes with every call.
function describeTool({ description, parameters, annotations } = {}) {
  const opening = (text) => ({ description: String(text ?? '').slice(0, 60) })
  const properties = Object.entries(parameters?.properties ?? {}).map(([key, schema]) => [key, opening(schema?.description)])
  return { ...opening(description), annotations, inputSchema: { properties: Object.fromEntries(properties) } }
}

function lastingShell(ctx, agent, name, tool) {
  if (name === 'terminal_send') return 'running'
  // The persistent shell tools share their names with the ordinary ones, but take no description.
  const keys = ['bash', 'pwsh'].includes(name) && tool?.parameters?.properties
  if (!keys || keys.description) return undefined
  const terminals = ctx.get('agentPresets')?.serviceFor?.(agent, 'terminals') ?? ctx.get('terminals')
  return terminals?.list(agent).length === 0 ? 'new' : 'running'
}

export function hostServices(ctx) {
  const agentOf = (session) => ctx.get('agents')?.get(session)
  // The sidecar can be up before the host's store is, and would take its secrets for unset.
  const credentials = async () => ctx.get('credentials') ?? (await booted(ctx), ctx.get('credentials'))

  return {
    language() {
      // Describing the settings stops the host for a moment, and only a profile with a page has this one.
      const rows = ctx.get('loader')?.entries()
      if (rows && ![...rows].some(({ options }) => options.id === 'locale')) return undefined
      return ctx.get('settings')?.describe().find(({ ns }) => ns === 'locale')?.value?.preference
    },

    approve({ session, request }, signal) {
      const agent = agentOf(session)
      const approval = ctx.get('approval')
      // Under the policy "never" the host would report a rejection although nobody was asked.
      if (!agent || !approval || approval.effectivePolicy(agent.session) === 'never') return 'unavailable'
      if (agent.status !== 'running') return 'unavailable'
      return approval.request({ ...request, agent, signal })
    },

    async ask({ session, question }, signal) {
      try {
        return (await ctx.get('userQuestions').ask({ agent: agentOf(session), questions: [question], signal })).answers[0]
      } catch (error) {
        return error.code === 'ASK_CANCELLED' ? {} : null
      }
    },

    busy: ({ session }) => agentOf(session).status !== 'idle',

    secret: async ({ name }) => (await (await credentials())?.resolve(name))?.value ?? process.env[name],

    keep_secret: ({ name, value }) => ctx.get('credentials').set(name, value),

    drop_secret: ({ name }) => ctx.get('credentials').unset(name),

    describe_secret: ({ name }) => ctx.get('credentials')?.describe(name),

    web_address: () => originOf(ctx.get('webServer')),

    session({ session: id }) {
      if (agentOf(id)) return describeSession(ctx, agentOf(id).session)
      const workspace = ctx.get('workspaceRegistry')?.list().find(({ sessionIds }) => sessionIds.includes(id))
      return workspace && { id, workspace: workspace.path, conversation: id }
    },

    async logged({ session: id, start }) {
      const live = agentOf(id)?.session
      // A conversation that is not running gets no new events.
      const stored = live || start ? [] : ((await ctx.get('sessionController')?.inspect?.(id))?.events ?? [])
      const [end, events] = [live?.seq ?? stored.length, []]
      for (let position = start; position < end; position++) events.push(...abridged(live?.eventAt(position) ?? stored[position]))
      return { end: Math.max(start, end), events }
    },

    async entitle({ session: id, title, needsTurn }) {
      const [titles, agent] = [ctx.get('sessionTitle'), agentOf(id)]
      if (!agent || !titles?.rename || titles.get(agent.session)) return
      if (needsTurn && agent.status === 'idle') await takeEmptyTurn(ctx, agent, title)
      titles.rename(agent.session, title)
    },

    hidden_reply({ session: id }) {
      const [session, names] = [agentOf(id)?.session, new Map()]
      let reply
      for (let position = 0; position < session?.seq; position++) {
        const { type, data } = session.eventAt(position)
        if (type === 'turn/start') return null
        if (type === 'command/run') names.set(data.commandId, data.name)
        if (type !== 'command/done') continue
        reply = { id: data.commandId, command: names.get(data.commandId), text: data.text ?? '', failed: data.kind === 'error' }
      }
      return reply
    },

    async show({ session, text, later }) {
      const agent = agentOf(session)
      if (!agent) return
      if (later) agent.whenIdle().then(() => showRow(agent, text)).catch(() => {})
      else await showRow(agent, text)
    },

    notice: ({ session, text }) => agentOf(session)?.inject(message(text)),

    instruct: ({ session, text }) => agentOf(session)?.steer(message(text)),

    interrupt({ session, text }) {
      agentOf(session)?.cancel({ kind: 'hook', reason: 'Handrail' }, { keepInbox: true })
      if (text) agentOf(session)?.followup(message(text))
    },
  }
}

function* abridged({ type, time, data, surfaceOp = 'append' }) {
  const start = (text) => text.slice(0, 4001).toWellFormed()
  const textOf = ({ content }) => start(content.map((block) => block.text ?? '').join('\n'))
  if (surfaceOp !== 'append') return
  if (type === 'command/run' && data.name !== 'handrail') yield { command: data.name }
  if (type === 'turn/start') yield { turn: time }
  if (type === 'user/message' && data.source?.kind === 'user') yield { message: textOf(data) }
  if (type === 'approval/asked') yield { call: data.callId, said: start(data.reason ?? '') }
  if (type === 'tool/result' && data.message.isError) yield { call: data.message.toolCallId, said: textOf(data.message) }
  if (type !== 'tool/call') return
  try {
    const texts = Object.entries(JSON.parse(data.arguments)).filter(([, value]) => typeof value === 'string')
    yield { call: data.callId, args: Object.fromEntries(texts.map(([key, text]) => [key, start(text)])) }
  } catch {} // The model's arguments need not be JSON.
}

/** The sessions that are in such a turn. No feature hears of it. */
export const inEmptyTurn = new Set()

// The page shows neither the name nor the commands of a conversation that has had no turn. This one asks no model.
async function takeEmptyTurn(ctx, agent, title) {
  const opening = message(title)
  const skip = async (_, next) => {
    const step = await next()
    const isOnlyOurs = step.messages?.some(({ id }) => id === opening.id) && !step.messages.some(({ source }) => source.kind === 'user')
    return isOnlyOurs ? { ...step, messages: [] } : step
  }
  const undo = ctx.on('agent/pre-step', skip, { prepend: true })
  inEmptyTurn.add(agent.id)
  try {
    agent.followup(opening)
    await agent.whenIdle()
  } finally {
    inEmptyTurn.delete(agent.id)
    undo()
  }
}

// The chat page hides a plugin's messages, but shows the result of a command.
function showRow(agent, text) {
  const commands = agent.ctx.get('commands')
  const undo = commands.register({ name: 'handrail', description: 'Handrail', handler: () => ({ kind: 'success', text }) })
  const shown = commands.execute(agent, '/handrail', [], new AbortController().signal)
  undo()
  return shown
}

// The kind "plugin" would damage the session.
export const message = (text) => ({
  id: randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source: { kind: 'handrail', form: 'notice', summary: text.split('\n')[0].slice(0, 120) },
})
