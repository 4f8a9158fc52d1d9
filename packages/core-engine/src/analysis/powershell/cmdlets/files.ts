import type { WriteMode } from '../../../model/effect.ts'
import { isSecretName } from '../../../util/secret-names.ts'
import { type CmdletDefinition, type CmdletInvocation, type CmdletTable, getProviderName } from '../cmdlet.ts'
import { createTempFileValue } from '../members.ts'
import {
  createDerivedValue,
  createUnknownValue,
  getExactText,
  joinItems,
  NULL_VALUE,
  type PowerShellObject,
  type PowerShellValue,
  toAbstractValue,
  toPowerShellValue,
} from '../values.ts'

const PATH_PARAMETERS = 'path@ literalpath|pspath|lp='
const FILTER_PARAMETERS = 'filter= include= exclude='
const CURRENT_DIRECTORY: PowerShellValue = [{ text: '.' }]
/** Providers that hold only session state. */
const SESSION_PROVIDER = /^(?:env|variable|function|alias)$/

function joinListedPath(directory: PowerShellObject, pattern: PowerShellObject): PowerShellObject {
  return { ...joinItems([directory, pattern], '/'), listed: true }
}

/** Narrows `paths` by `-Filter` or `-Include`. `-Exclude` is ignored, so the result is an over-approximation. */
function applyPathFilters(cmdlet: CmdletInvocation, paths: PowerShellValue, listsChildren: boolean): PowerShellValue {
  const patterns = cmdlet.get('include') ?? cmdlet.get('filter')
  if (!patterns && !listsChildren) return paths
  const depth = cmdlet.has('recurse') || cmdlet.has('depth') ? '**/' : ''
  return paths.flatMap((path) => {
    const [, directory = '.', name] = /^(?:(.*)[\\/])?([^\\/]*[*?][^\\/]*)$/s.exec(path.text) ?? []
    const [call, file] = cmdlet.resolvePath(path)
    if (name === undefined && call.getEntryKind(file) === 'file') return path
    const base = name === undefined ? path : { ...path, text: directory }
    const names = patterns && (name === undefined || name === '*') ? patterns : [{ text: name ?? '*' }]
    return names.map((pattern) => joinListedPath(base, { ...pattern, text: depth + pattern.text }))
  })
}

function analyzeRemoveItem(cmdlet: CmdletInvocation): undefined {
  const paths = [...cmdlet.paths, ...cmdlet.binding.rest.flat()]
  for (const [call, path] of cmdlet.resolveFilePaths(applyPathFilters(cmdlet, paths, false)))
    call.deletePath(path, cmdlet.has('recurse'))
  removeProviderItems(cmdlet)
}

/** Emits a `destroy` effect for each item of a persistent non-file provider, such as a registry key or certificate. */
function removeProviderItems({ call, paths }: CmdletInvocation): undefined {
  for (const item of paths) {
    const provider = getProviderName(item)
    if (provider && !SESSION_PROVIDER.test(provider))
      call.emitEffect({ kind: 'destroy', resource: 'other', name: item.text })
  }
}

/** An item on the `Env:` drive may be a token. */
function readProviderItem(item: PowerShellObject): PowerShellValue {
  const name = /^env:[\\/]?(\w+)$/i.exec(item.text)?.[1]
  return createUnknownValue(item.text, name && isSecretName(name) ? { secrets: [name] } : undefined)
}

function listItems(cmdlet: CmdletInvocation, listsChildren: boolean): PowerShellValue {
  const paths = cmdlet.paths.length > 0 || cmdlet.input ? cmdlet.paths : CURRENT_DIRECTORY
  for (const [call, path] of cmdlet.resolveFilePaths(paths)) call.listPath(path, cmdlet.has('recurse'))
  return paths.flatMap((path) =>
    getProviderName(path) ? readProviderItem(path) : applyPathFilters(cmdlet, [path], listsChildren),
  )
}

function readItems(cmdlet: CmdletInvocation, paths = cmdlet.paths): PowerShellValue {
  const contents = cmdlet
    .resolveFilePaths(paths)
    .flatMap(([call, path]) => toPowerShellValue(call.readPath(path), cmdlet.call.program))
  return [...contents, ...paths.filter(getProviderName).flatMap(readProviderItem)]
}

const READ_DEFINITION: CmdletDefinition = {
  parameters: `${PATH_PARAMETERS} algorithm= delimiter=`,
  run: (cmdlet) => createDerivedValue('$(…)', readItems(cmdlet)),
}

function defineWriteCmdlet(
  mode: WriteMode,
  parameters: string,
  { exact = true, passesOn: passThrough = false } = {},
): CmdletDefinition {
  return {
    parameters: `${parameters} literalpath|pspath|lp= append noclobber nonewline force passthru`,
    run(cmdlet) {
      const explicitValue = cmdlet.get('value')
      const value = explicitValue ?? cmdlet.input ?? NULL_VALUE
      const paths = cmdlet.get('path') ?? cmdlet.get('literalpath') ?? (explicitValue && cmdlet.input) ?? NULL_VALUE
      const effectiveMode = cmdlet.has('append') ? 'append' : cmdlet.has('noclobber') ? 'create' : mode
      const contents = toAbstractValue(exact ? value : createDerivedValue('$(…)', value))
      for (const [call, path] of cmdlet.resolveFilePaths(paths)) call.writePath(path, effectiveMode, contents)
      return passThrough ? value : NULL_VALUE
    },
  }
}

/** Delegates to `program` (`cp` or `mv`), whose handler resolves directory destinations. */
function transferItems(
  cmdlet: CmdletInvocation,
  program: string[],
  destination = cmdlet.get('destination') ?? CURRENT_DIRECTORY,
): undefined {
  const [[remote, to] = []] = cmdlet.resolveFilePaths(destination)
  for (const [call, from] of to ? cmdlet.resolveFilePaths(applyPathFilters(cmdlet, cmdlet.paths, false)) : []) {
    if (remote?.context.remoteHost !== undefined)
      call.emitSend('upload', remote.context.remoteHost, call.readPath(from, true))
    else if (to) call.runProgram([...program, '--', from, to])
  }
}

function analyzeNewItem(cmdlet: CmdletInvocation, isDirectory: boolean): PowerShellValue {
  const name = cmdlet.get('name')
  const directories = cmdlet.get('path') ?? cmdlet.input ?? CURRENT_DIRECTORY
  const paths = name ? directories.map((directory) => joinItems([directory, ...name], '/')) : directories
  const type = getExactText(cmdlet.get('itemtype'))?.toLowerCase() ?? 'file'
  const value = cmdlet.get('value') ?? NULL_VALUE
  for (const [call, path] of cmdlet.resolveFilePaths(paths)) {
    if (isDirectory || 'directory'.startsWith(type)) call.runProgram(['mkdir', '-p', '--', path])
    else if (/link|junction/.test(type))
      call.runProgram(['ln', cmdlet.has('force') ? '-sfn' : '-s', '--', cmdlet.resolvePath(joinItems(value))[1], path])
    // Unlike `touch`, New-Item -Force truncates an existing file.
    else call.writePath(path, cmdlet.has('force') ? 'replace' : 'create', toAbstractValue(value))
  }
  return paths
}

function analyzeSetLocation(cmdlet: CmdletInvocation): undefined {
  const [[call, path] = []] = cmdlet.resolveFilePaths(cmdlet.paths.length > 0 ? cmdlet.paths : [{ text: '~' }])
  const target =
    path && call?.context.remoteHost === undefined && !/^[-+]$/.test(path.text) ? call?.resolveTarget(path) : undefined
  cmdlet.shell.variables.set('pwd', target?.kind === 'path' ? [{ text: target.path }] : createUnknownValue('$PWD'))
}

const NEW_ITEM_PARAMETERS = 'path@ name= itemtype|type= value|target= force'

export const FILE_CMDLETS: CmdletTable = {
  'remove-item ri rm del erase rd rmdir': {
    parameters: `${PATH_PARAMETERS} recurse force ${FILTER_PARAMETERS} stream=`,
    run: analyzeRemoveItem,
  },
  'remove-itemproperty rp clear-itemproperty clp clear-item cli': {
    parameters: `${PATH_PARAMETERS} name@`,
    run: removeProviderItems,
  },
  'clear-content clc': {
    parameters: `${PATH_PARAMETERS} force ${FILTER_PARAMETERS}`,
    run(cmdlet): undefined {
      for (const [call, path] of cmdlet.resolveFilePaths(applyPathFilters(cmdlet, cmdlet.paths, false)))
        call.writePath(path, 'empty')
    },
  },
  'get-childitem gci ls dir': {
    parameters: `${PATH_PARAMETERS} recurse|s force filter@ include= exclude= depth= attributes= file directory hidden name`,
    run: (cmdlet) => listItems(cmdlet, true),
  },
  'get-item gi resolve-path rvpa convert-path cvpa': {
    parameters: `${PATH_PARAMETERS} force ${FILTER_PARAMETERS}`,
    run: (cmdlet) => listItems(cmdlet, false),
  },
  'get-content gc cat type': {
    parameters: `${PATH_PARAMETERS} totalcount|first|head= tail|last= readcount= delimiter= raw wait force asbytestream ${FILTER_PARAMETERS}`,
    run: (cmdlet) =>
      cmdlet.has('totalcount') || cmdlet.has('tail')
        ? createDerivedValue('$(…)', readItems(cmdlet))
        : readItems(cmdlet),
  },
  'import-csv ipcsv import-clixml import-powershelldatafile format-hex fhx': READ_DEFINITION,
  'select-string sls': {
    parameters: `pattern@ ${PATH_PARAMETERS} context= include= exclude= inputobject=`,
    run(cmdlet) {
      const paths = cmdlet.get('path') ?? cmdlet.get('literalpath') ?? cmdlet.input?.filter((item) => item.listed)
      return createDerivedValue('$(…)', readItems(cmdlet, paths ?? NULL_VALUE), cmdlet.input ?? NULL_VALUE)
    },
  },
  'set-content sc': defineWriteCmdlet('replace', 'path@ value@'),
  'add-content ac': defineWriteCmdlet('append', 'path@ value@'),
  'out-file': defineWriteCmdlet('replace', 'path|filepath@ value|inputobject= width='),
  'tee-object tee': defineWriteCmdlet('replace', 'path|filepath@ value|inputobject= variable=', { passesOn: true }),
  'export-csv epcsv export-clixml': defineWriteCmdlet('replace', 'path@ value|inputobject= delimiter=', {
    exact: false,
  }),
  'new-item ni': { parameters: NEW_ITEM_PARAMETERS, run: (cmdlet) => analyzeNewItem(cmdlet, false) },
  'mkdir md': { parameters: NEW_ITEM_PARAMETERS, run: (cmdlet) => analyzeNewItem(cmdlet, true) },
  'copy-item copy cp cpi': {
    parameters: `${PATH_PARAMETERS} destination@ recurse force container passthru ${FILTER_PARAMETERS}`,
    run: (cmdlet) => transferItems(cmdlet, cmdlet.has('recurse') ? ['cp', '-r'] : ['cp']),
  },
  'move-item move mv mi': {
    parameters: `${PATH_PARAMETERS} destination@ force passthru ${FILTER_PARAMETERS}`,
    run: (cmdlet) => transferItems(cmdlet, cmdlet.has('force') ? ['mv'] : ['mv', '-n']),
  },
  'rename-item ren rni': {
    parameters: `${PATH_PARAMETERS} newname@ force passthru`,
    run(cmdlet): undefined {
      for (const [call, from] of cmdlet.resolveFilePaths()) {
        const to = joinItems([
          { ...from, text: from.text.replace(/[^/]*$/, '') },
          ...(cmdlet.get('newname') ?? NULL_VALUE),
        ])
        call.runProgram(['mv', '-nT', '--', from, to])
      }
    },
  },
  'compress-archive': {
    parameters: `${PATH_PARAMETERS} destinationpath@ compressionlevel= force update`,
    run(cmdlet): undefined {
      const contents = toAbstractValue(
        createDerivedValue(
          '$(…)',
          cmdlet.resolveFilePaths().flatMap(([call, path]) => toPowerShellValue(call.readPath(path, true), 'zip')),
        ),
      )
      for (const [call, path] of cmdlet.resolveFilePaths(cmdlet.get('destinationpath') ?? NULL_VALUE))
        call.writePath(path, 'replace', contents)
    },
  },
  'set-acl': {
    parameters: `${PATH_PARAMETERS} aclobject@`,
    run(cmdlet): undefined {
      for (const [call, path] of cmdlet.resolveFilePaths())
        call.emitEffect({ kind: 'permissions', target: call.resolveTarget(path), recursive: false })
    },
  },
  'join-path': {
    parameters: 'path@ childpath@ additionalchildpath=',
    run: (cmdlet) =>
      cmdlet.paths.flatMap((path) =>
        (cmdlet.get('childpath') ?? NULL_VALUE).map((child) =>
          joinItems([path, child, ...(cmdlet.get('additionalchildpath') ?? cmdlet.binding.rest.flat())], '/'),
        ),
      ),
  },
  'new-temporaryfile': { parameters: '', run: ({ call }) => createTempFileValue(call) },
  'get-location gl pwd': { parameters: '', run: ({ shell }) => shell.getVariable('pwd') },
  'set-location sl cd chdir': { parameters: PATH_PARAMETERS, run: analyzeSetLocation },
  'push-location pushd': {
    parameters: PATH_PARAMETERS,
    run(cmdlet): undefined {
      cmdlet.shell.locations.push(cmdlet.shell.getVariable('pwd'))
      if (cmdlet.paths.length > 0) analyzeSetLocation(cmdlet)
    },
  },
  'pop-location popd': {
    parameters: '',
    run: ({ shell }) => void shell.variables.set('pwd', shell.locations.pop() ?? createUnknownValue('$PWD')),
  },
}
