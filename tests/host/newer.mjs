// A stand-in for releases of DSH that cannot be installed yet. It shows Handrail's code the seams as the upgrade guides
// describe them, while the real host keeps its own. `/shape` switches between the two shapes of the tool registry.
import { registerHooks } from 'node:module'

export const inject = ['tools', 'commands', 'loader']

let shape = 'executor'
const unloaded = new WeakSet()
const ROOT = Symbol.for('cordis.root')

function isHandrailAsking() {
  const frames = new Error().stack.split('\n').slice(1)
  return /handrail\/(dsh\/)?(bridge|plugins)\//.test(frames.find((frame) => /\/\w/.test(frame) && !/newer\.mjs|\/cordis\//.test(frame)) ?? '')
}

/** Handrail reads `reshaped(original)` in place of the method, and the host the original. */
function reshape(service, name, reshaped = () => undefined) {
  const owner = Object.getPrototypeOf(service)
  const original = owner[name]
  Object.defineProperty(owner, name, { configurable: true, get: () => (isHandrailAsking() ? reshaped(original) : original) })
  return original
}

export async function apply(ctx) {
  const tools = ctx.tools
  const [presentAs, modeFor] = [reshape(tools, 'presentAs'), reshape(tools, 'modeFor')]
  const isPtc = (agent) => modeFor.call(tools, agent) === 'ptc'
  const only = (wanted, method) => () => (shape === wanted ? method : undefined)
  const notForPlugins = () => { throw new Error('the stand-in takes only the presenters that DSH ships') }

  reshape(tools, 'schemas')
  reshape(tools, 'setExecutor', only('executor', notForPlugins))
  reshape(tools, 'setRoot', only('registry', notForPlugins))
  reshape(tools, 'selectExecutor', only('executor', (agent) => ({
    describe: (definitions) => ({ schemas: isPtc(agent) ? [{ name: 'run_code' }] : definitions }),
  })))
  const get = reshape(tools, 'get', (original) => (name, agent) =>
    shape === 'registry' && isPtc(agent) && name !== 'run_code' ? undefined : original.call(tools, name, agent))
  reshape(tools, 'execute', (original) => async ({ calls, agent, signal }) => ({
    results: await Promise.all(calls.map(async ({ id: callId, name, arguments: text }) => ({
      callId,
      result: await original.call(tools, { name, arguments: JSON.parse(text), callId, agent, signal }),
    }))),
  }))
  const createExecution = Object.getPrototypeOf(tools).createExecution
  Object.getPrototypeOf(tools).createExecution = function (input) {
    const created = createExecution.call(this, input)
    if (shape === 'registry') created.exec.definition = get.call(tools, input.name, input.agent)
    return created
  }

  // The presenters are packages. An agent whose own has been unloaded has none, until another is mounted.
  globalThis.present = (scope, mode) =>
    scope.effect(() => {
      const [undo, agent] = [presentAs.call(scope.tools, mode), scopeOf(scope)]
      unloaded.delete(agent)
      return () => (unloaded.add(agent), undo())
    })
  registerHooks({
    resolve(specifier, context, next) {
      const [, mode] = specifier.match(`^@deepseek-ai/dsh-tool-${shape}-(native|ptc)$`) ?? []
      const source = `export const inject = ['tools']; export const apply = (ctx) => void present(ctx, '${mode}')`
      return mode ? { url: `data:text/javascript,${encodeURIComponent(source)}`, shortCircuit: true } : next(specifier, context)
    },
  })
  ctx.on('agent/pre-step', ({ agent }, next) => {
    if (unloaded.has(agent)) throw new Error('TOOL_EXECUTOR_UNAVAILABLE')
    return next()
  })

  const root = ctx.root
  root[ROOT] = root
  Object.defineProperty(root, 'root', {
    get() {
      if (isHandrailAsking()) throw new Error('cannot get property "root" without inject')
      return root
    },
  })
  ctx.inject(['connection'], ({ connection }) => {
    reshape(connection, 'requestRejection')
    reshape(connection, 'admit', (original) => (request) => {
      const kind = request.headers['x-stand-in-principal']
      return kind ? { peer: { principal: { kind } } } : original.call(connection, request)
    })
  })
  ctx.commands.register({
    name: 'shape',
    description: 'executor or registry',
    handler: ({ rawInput }) => ({ kind: 'success', text: (shape = rawInput.trim()) }),
  })
  const { scopeOf } = await ctx.loader.import('@deepseek-ai/dsh-scope')
}
