import { mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { TELEMETRY_DISABLED_ENV } from '@dsh-belay/scripted-model'
import { DSH_BIN } from './host/dsh.ts'
import { TOOL_ENV } from './packages.ts'
import { ScratchDir } from './scratch.ts'

/** A temporary home directory: `dir` is the value of HOME. */
export class Home extends ScratchDir {
  readonly dshHome = this.path('.dsh')

  /** The complete environment for processes in this home. It inherits no API key or setting from the developer. */
  get env(): NodeJS.ProcessEnv {
    return {
      PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
      LANG: 'C.UTF-8',
      HOME: this.dir,
      DSH_HOME: this.dshHome,
      ...TELEMETRY_DISABLED_ENV,
      npm_config_update_notifier: 'false',
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
    }
  }

  /** For installing into this home: the developer's registry and package store, with `dsh` and `pnpm` on PATH. */
  get installerEnv(): NodeJS.ProcessEnv {
    const PATH = [this.#linkDshExecutable(), TOOL_ENV.PATH].join(delimiter)
    return {
      ...TOOL_ENV,
      PATH,
      DSH_HOME: this.dshHome,
      ...TELEMETRY_DISABLED_ENV,
      pnpm_config_prefer_offline: 'true',
    }
  }

  /** Returns a directory in which `dsh` is the host under test. */
  #linkDshExecutable(): string {
    const binDirectory = this.path('.local', 'bin')
    mkdirSync(binDirectory, { recursive: true })
    rmSync(join(binDirectory, 'dsh'), { force: true })
    symlinkSync(DSH_BIN, join(binDirectory, 'dsh'))
    return binDirectory
  }
}

export function scratchHome(): Home {
  return new Home()
}
