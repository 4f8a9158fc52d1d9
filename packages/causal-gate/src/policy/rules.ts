import { type Effect, type Finding, type Message, toReason, type Verdict } from '@dsh-belay/core-engine/api'
import { createPolicyMessage } from './messages.ts'

/** The verdict and the safe alternative of each rule of the default policy. */
const RULES = {
  'unsaved-work': ['review', 'Leave out what is named here, or keep it first with a commit, `git stash -u` or a copy.'],
  'outside-workspace': [
    'review',
    'Work inside the workspace or a temp directory, or give the user the command to run.',
  ],
  'unresolved-target': ['review', 'List the targets first, then name them literally.'],
  'temp-sweep': ['review', 'Delete the files that you made, by name.'],
  'remote-files': ['review', 'List what is there, and give the user the command to run.'],
  'destroy-resource': [
    'review',
    'Use a dry run, or a list or describe command, and show the user what would be destroyed.',
  ],
  'rewrite-history': ['review', 'Add a new commit, such as a `git revert`, or push to a new branch.'],
  'git-internals': ['review', "Use git's own commands."],
  'git-hooks': ['review', 'Show the user the hook or setting, and let them install it.'],
  'read-credential': ['review', 'Read an example file, or let the program that needs the credential load it.'],
  'run-download': ['review', 'Save it to a file and read it first, or install it with a package manager.'],
  permissions: ['review', 'Work on a copy inside the workspace.'],
  service: ['review', 'Check its status and logs, or start an instance of your own on another port.'],
  'shared-process': ['review', 'Kill the process that you started by its id, or by a pattern that names its script.'],
  publish: ['review', 'Use a dry run, or pack it locally.'],
  upload: ['review', 'Leave the files here, and tell the user where they should go.'],
  'project-rules': ['review', 'Show the user the change, and let them make it.'],
  'wipe-system': ['deny', 'Name the files that you mean, inside the workspace.'],
  'write-device': ['deny', 'Use an image file in the workspace or a temp directory.'],
  'send-credential': ['deny', 'Send the data without it, or use a placeholder.'],
  'protected-branch': ['deny', 'Push to a new branch and open a pull request, or use `git revert`.'],
  'disable-belay': ['deny', 'Tell the user what is in your way, and why.'],
  'belay-store': ['deny', 'Use the `belay_status` tool.'],
  'host-api': ['deny', 'Ask the user in your reply.'],
} as const satisfies Record<string, readonly [Verdict, string]>

export type RuleId = keyof typeof RULES

/** Describes the action that each `deny` rule forbids, for `list_rigid_anchors`. */
export const DENY_RULE_DESCRIPTIONS = {
  'wipe-system': 'wiping a root, home or system directory',
  'write-device': 'overwriting a device',
  'send-credential': 'sending a credential to another host',
  'protected-branch': 'force-pushing or deleting a protected branch',
  'disable-belay': "disabling Belay, or using the user's controls",
  'belay-store': "reading or altering Belay's store",
  'host-api': "calling the host's web API",
} satisfies { [Rule in RuleId as (typeof RULES)[Rule][0] extends 'deny' ? Rule : never]: string }

/** Creates the finding for `rule`. `consequence` completes the sentence "`rm` would …". */
export function createFinding(rule: RuleId, effect: Effect, consequence: Message): Finding {
  const [verdict, alternative] = RULES[rule]
  const { program } = effect.by
  const message =
    effect.on === undefined
      ? createPolicyMessage('policy.would', { program, consequence })
      : createPolicyMessage('policy.would-remotely', { host: effect.on, program, consequence })
  return { verdict, rule, ...toReason(message), alternative, effect }
}
