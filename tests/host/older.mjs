// Repairs the packaging of the 0.1.5rc1 wheel, which has no working page with or without Handrail. Its seams stay as they are.
import fs from 'node:fs'
import { registerHooks, syncBuiltinESMExports } from 'node:module'

const INSIDE = 'file:///snapshot/deepseek-harness/python/sdk-runtime/src/deepseek_harness_runtime/runtime/node/'

export const inject = ['loader']

export async function apply(ctx) {
  // Inside the executable, folders list only names, so no preset is found.
  const { readdir } = fs.promises
  const typed = (folder) => (entry) => (typeof entry === 'string' ? Object.assign(fs.statSync(`${folder}/${entry}`), { name: entry }) : entry)
  fs.promises.readdir = async (folder, options) => (await readdir(folder, options)).map(options?.withFileTypes ? typed(folder) : (name) => name)
  syncBuiltinESMExports()

  // It reaches its packages through stubs that do not name their browser halves.
  registerHooks({
    resolve: (specifier, context, next) =>
      next(specifier, specifier.startsWith('@deepseek-ai/') && !context.parentURL?.startsWith(INSIDE) ? { ...context, parentURL: `${INSIDE}any.js` } : context),
  })
  await ctx.loader.create({ name: '@deepseek-ai/dsh-client-modules' })
}
