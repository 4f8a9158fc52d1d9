import type { Effect } from '../../model/effect.ts'
import { isWithin } from '../../paths/paths.ts'
import type { CommandInvocation } from '../command-invocation.ts'
import { analyzeWrappedCommand } from './wrappers.ts'

const RUN_OPTIONS = `[in-order] [exact] v|volume= mount= w|workdir= e|env= env-file= name= p|publish= u|user= network|net= l|label=
  platform= entrypoint= m|memory= cpus= gpus= h|hostname= add-host= cap-add= device= restart= pull= shm-size= tmpfs=
  security-opt= ulimit= volumes-from=`
const VOLUME = /^((?:[A-Za-z]:)?[./\\][^:]*):(\/[^:]*)(?!.*\bro\b)/
const MOUNT = /^(?!.*\b(?:ro|readonly)\b)(?=.*\b(?:src|source)=([./][^,]*))(?=.*\b(?:dst|destination|target)=([^,]+))/

const parseRunOptions = (call: CommandInvocation) =>
  call.parseOptions(RUN_OPTIONS, call.args.slice(call.invocation.args.indexOf('run') + 1))

/**
 * `docker compose run`: the command can access the service's volumes and other services, so all its effects are kept.
 */
export function analyzeComposeRun(call: CommandInvocation): void {
  const options = parseRunOptions(call)
  options.operands.splice(1, 0, ...options.getAll('entrypoint'))
  call.emitOpaque()
  analyzeWrappedCommand(
    call,
    options,
    { skipCount: 1 },
    { remoteHost: options.operands[0]?.text, cwd: options.get('workdir') },
  )
}

/** `docker run`: the container is ephemeral, so only deletions in bind-mounted directories are kept. */
export function analyzeContainerRun(call: CommandInvocation): void {
  const options = parseRunOptions(call)
  const binds = [
    ...options.getAll('volume').map(({ text }) => VOLUME.exec(text)),
    ...options.getAll('mount').map(({ text }) => MOUNT.exec(text)),
  ].filter((bind) => bind !== null)
  const [image, ...command] = options.operands
  call.emitOpaque()
  if (!image || binds.length === 0) return
  const { effects } = call.context.collector
  const start = effects.length
  call.runProgram([...options.getAll('entrypoint'), ...command], {
    remoteHost: image.text,
    cwd: options.get('workdir'),
  })
  for (const effect of effects.splice(start)) {
    for (const [, hostPath = '', containerPath = ''] of binds) emitHostDeletion(call, effect, hostPath, containerPath)
  }
}

function emitHostDeletion(call: CommandInvocation, effect: Effect, hostPath: string, containerPath: string): void {
  if (effect.kind !== 'delete' || effect.target.kind === 'unknown') return
  const { target, recursive } = effect
  if (isWithin(target.path, containerPath)) {
    const local = call.resolveTarget(`${hostPath}/${target.path.slice(containerPath.length)}`)
    call.emitEffect({
      kind: 'delete',
      recursive,
      target: local.kind === 'path' ? { ...target, path: local.path } : local,
    })
  } else if (recursive && isWithin(containerPath, target.path)) call.deletePath(hostPath, true)
}
