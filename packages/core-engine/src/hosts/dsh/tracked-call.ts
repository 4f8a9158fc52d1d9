import type { ToolExecution, ToolExecutionResult } from '@deepseek-ai/dsh-tools'
import type { Authorization } from '../../approvals/call-approvals.ts'
import type { ApprovalResponse } from '../../approvals/messages.ts'
import type { ApprovalPrompt } from '../../approvals/prompt.ts'
import type { Action } from '../../model/effect.ts'
import type { Finding, ResultAmendment, ToolCallContext } from '../../model/gate.ts'
import type { Session } from '../../model/session.ts'
import type { Engine } from '../../pipeline/engine.ts'
import type { CallRequest } from '../../pipeline/policy-evaluator.ts'
import { getRemoteHost, getToolName } from './directories.ts'
import { parseToolResult } from './tool-results.ts'

interface TrackedCallDependencies {
  engine: Engine
  requestApproval(exec: ToolExecution, prompt: ApprovalPrompt): Promise<ApprovalResponse>
}

/** Drives the engine's phases for one DSH execution. Each method returns the refusal message, if there is one. */
export class TrackedCall {
  readonly session: Session
  /** `undefined` until `authorize` has evaluated the call. */
  call: ToolCallContext | undefined
  refusal: string | undefined
  readonly #exec: ToolExecution
  readonly #dependencies: TrackedCallDependencies
  /** The engine's calls that await a result: unpredicted file changes first, then the execution itself. */
  #openCallIds: string[] = []
  #wasExecuted = false

  constructor(exec: ToolExecution, session: Session, dependencies: TrackedCallDependencies) {
    this.session = session
    this.#exec = exec
    this.#dependencies = dependencies
  }

  async authorize(hostFindings: readonly Finding[] = []): Promise<string | undefined> {
    this.call = await this.#authorizeRequest({}, hostFindings)
    return this.refusal
  }

  async prepareExecution(): Promise<string | undefined> {
    this.call ??= await this.#authorizeRequest({})
    await this.#prepareCall(this.call.id)
    this.#wasExecuted = this.refusal === undefined
    return this.refusal
  }

  /** Evaluates and checkpoints a change to `path` that the analysis of the execution did not predict. */
  async authorizeFileChange(action: Action, path: string): Promise<string | undefined> {
    const { id } = await this.#authorizeRequest({ args: { path }, actions: [action] })
    await this.#prepareCall(id)
    return this.refusal
  }

  /** Only the first call has an effect. */
  async recordResult(result: Readonly<ToolExecutionResult>): Promise<ResultAmendment[]> {
    const amendments: ResultAmendment[] = []
    for (const callId of this.#openCallIds.splice(0)) {
      const toolResult = parseToolResult(getToolName(this.#exec), result, this.#wasExecuted && !this.refusal)
      amendments.push(...(await this.#dependencies.engine.recordResult(callId, toolResult)))
    }
    return amendments
  }

  async #authorizeRequest(
    overrides: Partial<CallRequest>,
    hostFindings?: readonly Finding[],
  ): Promise<ToolCallContext> {
    const exec = this.#exec
    const { arguments: args, signal } = exec
    const request = { tool: getToolName(exec), args, session: this.session, remote: getRemoteHost(exec), signal }
    const { call, authorization } = await this.#dependencies.engine.authorizeCall(
      { ...request, ...overrides },
      hostFindings,
    )
    this.#openCallIds.unshift(call.id)
    await this.#resolveAuthorization(call.id, authorization)
    return call
  }

  async #prepareCall(callId: string): Promise<void> {
    while (this.refusal === undefined) {
      const authorization = await this.#dependencies.engine.prepareExecution(callId)
      if (authorization.kind === 'allowed') return
      await this.#resolveAuthorization(callId, authorization)
    }
  }

  async #resolveAuthorization(callId: string, authorization: Authorization): Promise<void> {
    const { engine, requestApproval } = this.#dependencies
    const resolved =
      authorization.kind === 'approval-required'
        ? engine.recordApproval(callId, await requestApproval(this.#exec, authorization.prompt))
        : authorization
    if (resolved.kind === 'refused') this.refusal = resolved.message
  }
}
