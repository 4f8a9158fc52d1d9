import type { Session } from '../model/session.ts'
import type { Notifier } from '../notifications/notifier.ts'
import { stripRuleIds } from '../util/text.ts'

const LOSS_NOTICE = /^\[belay:(?:work-destroyed|replaced-unsaved)]/
/** The end of a notice, which instructs the model. */
const MODEL_INSTRUCTION = / Tell the user[^`]*$/

/** Forwards the checkpoint `notices` that report a loss to the user. */
export function notifyLostWork(notifier: Notifier, session: Session, notices: readonly string[]): void {
  for (const notice of notices.filter((text) => LOSS_NOTICE.test(text))) {
    // The call's own command line comes earlier in the notice, and may contain anything.
    const command = notice.match(/(?<=`)belay undo \w+(?=`)/g)?.at(-1) ?? 'belay report'
    notifier.send({ event: 'work-lost', session, text: stripRuleIds(notice).replace(MODEL_INSTRUCTION, ''), command })
  }
}
