/** The `./config` entry point: config validation helpers. It is separate from `./api` because it loads zod. */

export { CoreConfig, type CoreSettings } from './config/core-settings.ts'
export { ConfigError, definePluginConfig, globSchema, type PluginConfig } from './config/plugin-config.ts'
export { invocationFields } from './config/rule-schema.ts'
export * as z from './config/zod.ts'
