import { definePluginConfig } from '../../tsup.base.ts'

export default [
  definePluginConfig(['src/index.ts'], { clean: ['!client.cjs'] }),
  {
    entry: { client: 'src/client/index.tsx' },
    format: 'cjs',
    platform: 'browser',
    target: 'es2023',
    minify: true,
    external: ['react'],
    loader: { '.css': 'text' },
    // The host's page loads a plugin through this call, and supplies React to it.
    banner: {
      js: 'window.__ModuleLoader__.load({id:"@dsh-belay/panel",factory:(require)=>{const module={exports:{}};',
    },
    footer: { js: 'return module.exports}})' },
  },
]
