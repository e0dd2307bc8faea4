// The seams whose shape differs between releases of the host. Each is told by its features and never by a version.
// The tool registry has had three shapes: modes (0.2.1), executors (0.2.2) and root registries (after 0.2.3-alpha.2).
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { basename } from 'node:path'

const has = (service, ...methods) => methods.every((method) => typeof service?.[method] === 'function')
const presenterOf = (tools) => (has(tools, 'setRoot') ? 'registry' : has(tools, 'setExecutor') ? 'executor' : undefined)

/** Which seams this host has. compatibility.py says what is lost with each. */
export function survey(ctx, { isGuarded }) {
  const [tools, connection, presets] = ['tools', 'connection', 'agentPresets'].map((name) => ctx.get(name))
  const everywhere = {
    gate: isGuarded,
    tools: has(tools, 'register'),
    commands: has(ctx.get('commands'), 'register', 'execute'),
    guidance: has(ctx.get('systemPrompt'), 'section'),
    approvals: has(ctx.get('approval'), 'request', 'effectivePolicy'),
    confinement: has(tools, 'restrict', 'get'),
    calls: has(tools, 'execute', 'get'),
    model: has(ctx.get('llm'), 'stream'),
    pictures: has(ctx.get('attachments'), 'saveImage'),
  }
  if (!ctx.get('webServer')) return everywhere
  return {
    ...everywhere,
    questions: has(ctx.get('userQuestions'), 'ask'),
    credentials: has(ctx.get('credentials'), 'resolve', 'set'),
    presets: has(presets, 'register') && has(presets.definitions, 'get'),
    views: has(connection, 'admit') || has(connection, 'requestRejection'),
  }
}

/** The host's own package.json, and the version in it. */
export function releaseOf(ctx) {
  try {
    const manifest = ctx.get('profileContext')?.installAnchor
    // Older hosts link their packages, which share one version, beside the profiles.
    const file = manifest ?? new URL('../node_modules/@deepseek-ai/dsh-tools/package.json', ctx.baseUrl)
    return { manifest, version: JSON.parse(readFileSync(file, 'utf8')).version }
  } catch {
    return {}
  }
}

/** Settles once the host has provided all that it will. After a reload it calls itself ready at once, before it has. */
export function booted(ctx) {
  const ready = ctx.get('appReady')
  return new Promise((resolve) => (ready ? ready.onReady(() => setTimeout(resolve)) : resolve()))
}

export const profileOf = (ctx) => ctx.get('profileContext')?.name ?? basename(ctx.baseUrl ?? '')

export const rootOf = (ctx) => ctx[Symbol.for('cordis.root')] ?? ctx.root

export const definitionOf = (ctx, { definition, name, agent }) => definition ?? ctx.get('tools')?.get?.(name, agent)

/** Sends one call through the host's whole pipeline. It is written both alone and as a batch, and the host reads its own. */
export async function callTool(ctx, { name, args, agent, signal }) {
  const id = randomUUID()
  const calls = [{ type: 'tool-call', id, name, arguments: JSON.stringify(args) }]
  const answer = await ctx.get('tools').execute({ name, arguments: args, callId: id, calls, agent, signal })
  return answer.results?.[0].result ?? answer
}

/** Whether the agent has this tool itself, and not only inside `run_code`. */
export function callsDirectly(ctx, agent, name) {
  const tools = ctx.get('tools')
  const definition = tools.get?.(name, agent)
  if (!definition) return false
  if (!has(tools, 'selectExecutor')) return tools.modeFor?.(agent) !== 'ptc'
  return tools.selectExecutor(agent).describe([definition]).schemas.some((schema) => schema.name === name)
}

const presenters = new WeakMap()

/** Takes `run_code` from the agent, and offers it its tools, of which `name` is one, directly. Gives the undo. */
export async function presentNatively(ctx, agent, name) {
  const tools = agent.ctx.get('tools')
  if (has(tools, 'presentAs')) return tools.presentAs('native')
  if (callsDirectly(ctx, agent, name)) return () => {}
  if (!presenterOf(tools)) throw new Error('this DSH cannot leave run_code; use a conversation with the standard preset')
  const load = (mode) => ctx.get('loader').import(`@deepseek-ai/dsh-tool-${presenterOf(tools)}-${mode}`)
  const [native, ptc] = await Promise.all([load('native'), load('ptc')])
  // An agent whose own presenter is unloaded does not return to its preset's, so the undo mounts another.
  async function mount(plugin) {
    await presenters.get(agent)?.dispose()
    presenters.set(agent, await agent.ctx.plugin(plugin))
  }
  await mount(native)
  return () => mount(ptc)
}

/** The HTTP status that refuses a request, unless it has the owner's login. A guest may not grant or approve. */
export function rejectionOf(connection, request) {
  if (!has(connection, 'admit')) return has(connection, 'requestRejection') ? connection.requestRejection(request) : 501
  const { rejection, peer } = connection.admit(request)
  return rejection ?? (peer.principal.kind === 'owner' ? undefined : 403)
}

export const originOf = (server) => server && (server.getOrigin?.() ?? `http://127.0.0.1:${server.port}`)
