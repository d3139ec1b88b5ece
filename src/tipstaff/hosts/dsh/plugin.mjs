// Forwards DeepSeek Harness's seams to Tipstaff, which makes every decision. Without an answer, the call is refused.
import { AsyncLocalStorage } from 'node:async_hooks'
import { randomUUID } from 'node:crypto'
import { connect } from 'node:net'
import { createInterface } from 'node:readline'

export const name = 'tipstaff'
export const inject = ['llm', 'tools']

// Tipstaff says every two seconds that it is still deciding, so this much silence is a stall.
const SILENCE_MS = 10_000
const SESSION_EVENTS = /^(turn|step|compaction)\/(start|end)$/

export async function apply(ctx, config) {
  const tipstaff = new Link(config.socket)
  const hello = await tipstaff.ask({ op: 'hello' })
  if (hello.deny) throw new Error(hello.deny)
  if (hello.services.includes('spend')) gateModels(ctx, tipstaff)
  if (hello.services.includes('policy')) gateTools(ctx, tipstaff)
  if (hello.services.includes('ledger')) reportEvents(ctx, tipstaff)
  if (hello.services.includes('verifier')) gateClosing(ctx, tipstaff)
  if (hello.services.includes('memory')) addMemory(ctx, tipstaff)
  if (hello.services.includes('routing')) routeModels(ctx, tipstaff)
  ctx.provide('tipstaff', { services: hello.services })
}

class Link {
  #waiting = new Map()
  #lastId = 0
  #lost

  constructor(path) {
    const lose = (cause) => {
      this.#lost ??= { deny: `Tipstaff is not answering (${cause}), so this call was refused.` }
      for (const id of this.#waiting.keys()) this.#finish(id, this.#lost)
    }
    // Only a question that is waiting, through its timer, keeps the process alive.
    this.socket = connect(path).unref().on('close', () => lose('it has gone'))
    createInterface({ input: this.socket })
      .on('error', (error) => lose(error.code))
      .on('line', (line) => {
        const reply = JSON.parse(line)
        if (reply.wait) this.#waiting.get(reply.id)?.timer.refresh()
        else this.#finish(reply.id, reply)
      })
  }

  tell(message) {
    if (!this.#lost) this.socket.write(JSON.stringify(message, wellFormed) + '\n')
  }

  ask(message) {
    if (this.#lost) return Promise.resolve(this.#lost)
    const id = ++this.#lastId
    return new Promise((resolve) => {
      const stalled = { deny: 'Tipstaff is not answering (it has stalled), so this call was refused.' }
      this.#waiting.set(id, { resolve, timer: setTimeout(() => this.#finish(id, stalled), SILENCE_MS) })
      this.tell({ id, ...message })
    })
  }

  #finish(id, reply) {
    const question = this.#waiting.get(id)
    this.#waiting.delete(id)
    clearTimeout(question?.timer)
    question?.resolve(reply)
  }
}

// Text that was cut in the middle of an emoji is not valid Unicode, and so not valid JSON to a strict reader.
const wellFormed = (_, value) => (typeof value === 'string' ? value.toWellFormed() : value)

// This seam sees title and compaction calls too, which `agent/request` does not.
function gateModels(ctx, tipstaff) {
  const admitted = new WeakSet()
  ctx.on('llm/stream', async function* (options, next) {
    if (admitted.has(options)) return yield* next()
    const { provider, model, system, messages, tools, maxTokens, purpose, sessionId: session } = options
    const baseUrl = baseUrlOf(ctx, provider)
    let reply = await tipstaff.ask({ op: 'route', baseUrl, model, session })
    if (reply.metered) return yield* next()
    const request = { model, system, messages, tools, max_tokens: maxTokens }
    if (!reply.deny) reply = await tipstaff.ask({ op: 'model', provider, baseUrl, request, purpose, session })
    if (reply.deny) {
      return yield { type: 'finish', reason: { kind: 'error', failure: { code: 'POLICY_DENIED', message: reply.deny } } }
    }
    // Options are frozen, so a lower limit means starting the call again with a copy.
    const limited = Object.freeze({ ...options, maxTokens: reply.maxTokens })
    admitted.add(limited)
    const ended = { op: 'model-ended', ticket: reply.ticket }
    try {
      const chunks = reply.maxTokens && reply.maxTokens !== maxTokens ? ctx.llm.stream(limited) : next()
      for await (const chunk of reply.maxTokens ? withLimit(reply, chunks) : chunks) {
        if (chunk.type === 'usage') ended.usage = chunk.usage
        else if (chunk.type !== 'finish') ended.answered = true
        else {
          const { kind, failure } = chunk.reason
          Object.assign(ended, { finish: kind, failure: failure && { code: failure.code, status: failure.status } })
        }
        yield chunk
      }
    } finally {
      tipstaff.tell(ended)
    }
  }, { global: true })
}

// DSH may put a Chat Completions limit in the field that this provider ignores, so the request itself is corrected.
const limits = new AsyncLocalStorage()
let plainFetch

function limitedFetch(url, init) {
  const limit = limits.getStore()
  if (!limit || !/\/chat\/completions(\?|$)/.test(String(url))) return plainFetch(url, init)
  const { max_tokens, max_completion_tokens, ...body } = JSON.parse(init.body)
  for (const field of limit.chatLimitFields) body[field] = Math.min(max_tokens ?? max_completion_tokens ?? Infinity, limit.maxTokens)
  return plainFetch(url, { ...init, body: JSON.stringify(body) })
}

function withLimit(limit, chunks) {
  if (!plainFetch) [plainFetch, globalThis.fetch] = [globalThis.fetch, limitedFetch]
  const iterator = chunks[Symbol.asyncIterator]()
  const next = () => limits.run(limit, () => iterator.next())
  return { [Symbol.asyncIterator]: () => ({ next, return: () => iterator.return() }) }
}

// Read from the live settings at each call, since a profile can point a provider anywhere and can change while running.
function baseUrlOf(ctx, provider) {
  const live = (value) => (typeof value?.get === 'function' ? value.get() : value)
  for (const { options, fiber } of ctx.get('loader').entries()) {
    if (!fiber) continue
    if (provider === 'deepseek-official' && options.name === '@deepseek-ai/dsh-llm-deepseek-api-key') {
      return live(fiber.config.baseURL) ?? process.env.DEEPSEEK_BASE_URL
    }
    const declared = options.name === '@deepseek-ai/dsh-llm-pi-ai' && live(fiber.config.providers)?.[provider]
    if (declared) return declared.baseURL
  }
}

function gateTools(ctx, tipstaff) {
  const judged = new WeakSet()
  const reasoned = new WeakMap()
  const describe = (exec) => ({ name: exec.name, callId: exec.callId, session: exec.agent?.session.id })
  ctx.on('tools/pre-execute', async (exec, next) => {
    const session = exec.agent?.session
    const cwd = session && (ctx.get('workingDirectory')?.get(session) ?? session.header.cwd)
    const call = { ...describe(exec), arguments: exec.arguments, cwd, reasoned: reasoned.get(session) }
    let reply = await tipstaff.ask({ op: 'tool', ...call, canPrompt: true })
    if (reply.ask) {
      const approved = await prompt(ctx, exec, reply.ask)
      reply = await tipstaff.ask({ op: 'answer', ...describe(exec), approved })
    }
    if (!reply.allow) return { kind: 'deny', reason: reply.deny }
    judged.add(exec)
    return next()
  }, { global: true, prepend: true })
  ctx.on('session/event', (session, { type, data }) => {
    if (type === 'assistant/message') reasoned.set(session, data.message.content.some((b) => b.type === 'reasoning'))
  }, { global: true })
  // Another plugin can answer first and skip the listener above. Nothing skips a guard.
  ctx.tools.guard((exec) => (judged.has(exec) ? undefined : 'Tipstaff did not admit this call, so it was refused.'))
  ctx.on('tools/result', (exec, result) => {
    tipstaff.tell({ op: 'tool-ended', ...describe(exec), error: result.isError })
  }, { global: true })
}

// The user's answer through DSH's own prompt, or undefined where there is none, as in headless runs and subagents.
async function prompt(ctx, { agent, name: toolName, callId, signal }, reason) {
  const approval = ctx.get('approval')
  if (!approval || !agent || approval.effectivePolicy(agent.session) === 'never') return undefined
  const outcome = await approval.request({ agent, toolName, callId, reason, signal })
  return outcome === 'unavailable' ? undefined : outcome === 'allowed-once'
}

function gateClosing(ctx, tipstaff) {
  // The inbox sees a message before the prompt is put together, which `user/message` does not.
  ctx.on('session/event', ({ id }, { type, data }) => {
    for (const { source, content } of type === 'agent/inbox/spliced' ? data.inserted : []) {
      const text = content.map((block) => block.text ?? '').join('\n')
      if (source?.kind === 'user') tipstaff.tell({ op: 'user-spoke', session: id, text })
    }
  }, { global: true })
  ctx.on('agent/turn-stopping', async ({ agent }) => {
    const { deny, steer } = await tipstaff.ask({ op: 'stopping', session: agent.session.id })
    if (deny) throw new Error(deny)
    if (steer) agent.steer({ id: randomUUID(), role: 'user', content: [{ type: 'text', text: steer }], source: { kind: name } })
  }, { global: true })
}

function addMemory(ctx, tipstaff) {
  ctx.on('system-prompt/assemble', async (_, { agent }, next) => {
    const assembly = await next()
    const { section: text } = agent ? await tipstaff.ask({ op: 'prompt', session: agent.session.id }) : {}
    return text ? { ...assembly, sections: [...assembly.sections, { name, text, interpolate: false }] } : assembly
  }, { global: true })
}

function routeModels(ctx, tipstaff) {
  // A changed model persists into later steps, so what was first asked for is remembered.
  const choices = new WeakMap()
  ctx.on('agent/request', async ({ agent }, next) => {
    const config = await next()
    if (config.provider !== 'deepseek-official') return config // Other providers take only the models that they list.
    const last = choices.get(agent)
    // DSH would tell the model at every step that the session is going back to the one first asked for.
    if (!last) agent.ctx.on('agent/pre-step', (_, next) => withoutSwitchNotice(choices.get(agent), next), { prepend: true })
    const asked = last?.model === config.model ? last.asked : config.model
    const request = { op: 'request', session: agent.session.id, model: asked, baseUrl: baseUrlOf(ctx, config.provider) }
    const { model = asked } = await tipstaff.ask(request)
    choices.set(agent, { asked, model })
    return model === config.model ? config : { ...config, model }
  }, { global: true })
}

async function withoutSwitchNotice(choice, next) {
  const step = await next()
  const stale = ({ source }) => source?.kind === 'model-selection' && source.summary?.endsWith(`→ ${choice?.asked}`)
  return step.messages?.some(stale) ? { ...step, messages: step.messages.filter((message) => !stale(message)) } : step
}

// Events carry prompts and results, so only the fields named here leave the process.
function reportEvents(ctx, tipstaff) {
  const forward = (type, fields) => ctx.on(type, (...args) => {
    const event = fields(...args)
    if (event) tipstaff.tell({ op: 'event', type, ...event })
  }, { global: true })
  forward('session/created', ({ header }) => ({ session: header.id, parent: header.parentSession }))
  forward('session/disposed', ({ header }) => ({ session: header.id }))
  forward('session/event', ({ id }, { type, data }) => SESSION_EVENTS.test(type) && {
    type, session: id, turn: data.turn, step: data.step, outcome: data.error ? 'error' : data.reason?.kind,
  })
  forward('subagent/start', ({ id }) => ({ session: id }))
  forward('subagent/end', ({ id, stopReason }) => ({ session: id, outcome: stopReason }))
  forward('workflow/start', ({ id }) => ({ subject: id }))
  forward('workflow/end', ({ id }, { stopReason }) => ({ subject: id, outcome: stopReason }))
}
