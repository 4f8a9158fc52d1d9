import type { Invocation } from '../../model/effect.ts'
import type { CommandInvocation } from '../command-invocation.ts'

/** Shell text that a text filter builds at run time, as in `ls | sed 's/^/rm /' | sh`. */

const TEMPLATE_FILTER = /^(?:g?sed|[gmn]?awk|perl|jq)$/
/** Their output cannot be read from the command line. */
const DECODER = /^(?:rev|xxd|base(?:32|64|nc)|uudecode|openssl)$/
/** The start of a destructive command in a filter's program, after a delimiter, a quote or a separator. */
const DESTRUCTIVE_COMMAND =
  /(?:^|[/"'|#;&]\s*)(?:sudo )?(rm|rmdir|unlink|shred|truncate|git (?:reset|clean|checkout|restore|branch -D|stash drop)|(?:docker \w+|aws s3) rm|kubectl delete) /

/** Emits the effect of executing the output of `filter`, whose text is unknown. */
export function analyzeGeneratedScript(call: CommandInvocation, filter: Invocation | undefined): void {
  if (!filter) return
  if (DECODER.test(filter.program))
    call.emitEffect({ kind: 'unresolved', why: `a shell runs the text that ${filter.program} decodes` })
  const command = TEMPLATE_FILTER.test(filter.program) && DESTRUCTIVE_COMMAND.exec(filter.args.join('\n'))?.[1]
  if (command) call.deletePath({ text: `the operands of a generated \`${command}\` command`, unknown: true }, true)
}
