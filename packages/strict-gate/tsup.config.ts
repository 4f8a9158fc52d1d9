import { definePluginConfig } from '../../tsup.base.ts'

export default definePluginConfig(['src/index.ts', 'src/commands.ts'])
