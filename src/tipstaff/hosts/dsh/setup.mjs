// Mounted by `tipstaff setup dsh`. Asks the hook client for a socket, which starts the service, then acts as the plugin.
import { execFileSync } from 'node:child_process'
import * as plugin from './plugin.mjs'

export const name = 'tipstaff-setup'
export const inject = plugin.inject

export async function apply(ctx, { hook: [program, ...args] }) {
  // `tipstaff run` mounts the plugin itself.
  for (const { options } of ctx.get('loader').entries()) if (options.id === 'tipstaff') return
  const answer = execFileSync(program, args, { input: '{"hook_event_name":"SessionStart"}' })
  await plugin.apply(ctx, JSON.parse(answer))
}
