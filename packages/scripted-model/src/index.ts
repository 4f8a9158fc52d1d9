export type { Playback } from './playback.ts'
export type { Message, ModelRequest, ToolDefinition } from './request.ts'
export { type ModelOptions, ScriptedModel, TELEMETRY_DISABLED_ENV } from './server.ts'
export * from './steps.ts'
