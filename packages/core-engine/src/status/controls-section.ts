import type { NotificationTarget } from '../config/notify-schema.ts'
import type { StatusSection } from '../model/status.ts'
import type { Storage } from '../storage/storage.ts'
import { createApprovalsPane } from './approvals-pane.ts'
import { createNotificationsPane } from './notifications-pane.ts'

export const CONTROLS_SECTION_ID = 'controls'

/** Creates the section for unattended runs: the approval queue and the notification targets. */
export function createControlsSection(
  storage: Storage,
  configuredTargets: readonly NotificationTarget[],
): StatusSection {
  return {
    id: CONTROLS_SECTION_ID,
    title: { en: 'Approvals and notifications', zh: '批准与通知' },
    description: {
      en: 'For every workspace and profile, including headless runs.',
      zh: '适用于所有工作区和配置档，包括无界面运行。',
    },
    labels: {
      dismiss: { en: 'Rejected', zh: '已驳回' },
      setting: { en: 'Setting changed', zh: '设置已更改' },
    },
    summary: () => [],
    panes: [createApprovalsPane(storage), createNotificationsPane(storage, configuredTargets)],
  }
}
