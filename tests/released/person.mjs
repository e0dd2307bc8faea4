// Slash commands for what the driver cannot do.
export const inject = ['commands', 'connection', 'webApp', 'sessionController', 'workspaceRegistry']

export function apply(ctx) {
  const offer = (name, act) =>
    ctx.commands.register({
      name,
      description: name,
      recordInput: false,
      handler: async ({ rawInput }) => ({ kind: 'success', text: await act(rawInput.trim()) }),
    })
  offer('login-address', () => ctx.connection.authenticatedUrl(ctx.webApp.getAdvertisedUrl()))
  // Handrail files a conversation's data under its id.
  offer('open-as', async (request) => {
    const { sessionId, cwd } = JSON.parse(request)
    const workspace = await ctx.workspaceRegistry.create(cwd)
    await ctx.sessionController.create({ sessionId, workspaceId: workspace.id, agentPreset: 'standard' })
    return sessionId
  })
}
