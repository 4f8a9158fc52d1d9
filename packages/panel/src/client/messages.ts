import type { LocalizedText } from '@dsh-belay/core-engine/internal'

export const MESSAGES = {
  all: { en: 'All', zh: '全部' },
  cancel: { en: 'Cancel', zh: '取消' },
  close: { en: 'Close', zh: '关闭' },
  dismiss: { en: 'Dismiss', zh: '知道了' },
  done: { en: 'Done.', zh: '已完成。' },
  earlierTurns: { en: 'Show earlier turns', zh: '显示更早的轮次' },
  lastSession: { en: 'Last session in this workspace', zh: '本工作区的上一个会话' },
  loading: { en: 'Loading…', zh: '加载中…' },
  more: { en: 'Show more', zh: '显示更多' },
  needsYou: { en: 'Needs you', zh: '需要你处理' },
  noDetail: { en: 'Nothing more was recorded.', zh: '没有更多记录。' },
  noMatch: { en: 'Nothing matches. Try other filters.', zh: '没有匹配的内容，请换个筛选条件。' },
  noTurns: {
    en: 'Each turn appears here with its status, its changed files and a button that rewinds it.',
    zh: '每一轮都会显示在这里，附带状态、改动的文件和回退按钮。',
  },
  notGuarded: { en: 'Not guarded', zh: '未受保护' },
  nothingNeedsYou: { en: 'Nothing needs you', zh: '没有需要你处理的事项' },
  observeMode: { en: 'Calls are not guarded. Observe mode only records them.', zh: '调用未受保护。观察模式只做记录。' },
  offline: {
    en: 'Belay does not answer, so assume that calls are not guarded. Reconnecting…',
    zh: 'Belay 没有响应，请视为调用未受保护。正在重连…',
  },
  openReport: { en: 'Open the report', zh: '打开报告' },
  pairingCode: { en: 'Pairing code', zh: '配对码' },
  pairingExplanation: {
    en: 'Enter the code that was just printed in the terminal running dsh web. This tells your browser from the agent, and is needed only once.',
    zh: '请输入刚刚打印在 dsh web 终端里的配对码。它用于区分你的浏览器和智能体，只需输入一次。',
  },
  report: { en: 'Report', zh: '报告' },
  retry: { en: 'Try again', zh: '重试' },
  rewound: { en: 'Rewound', zh: '已回退' },
  save: { en: 'Save', zh: '保存' },
  sections: { en: 'Sections', zh: '栏目' },
  thisSession: { en: 'This session', zh: '当前会话' },
  turns: { en: 'Turns', zh: '轮次' },
  working: { en: 'Working…', zh: '处理中…' },
} satisfies Record<string, LocalizedText>

export function formatOpenItemCount(count: number): LocalizedText {
  return { en: count === 1 ? '1 item needs you' : `${count} items need you`, zh: `${count} 项需要你处理` }
}

export function formatShowAll(count: number): LocalizedText {
  return { en: `Show all ${count}`, zh: `显示全部 ${count} 项` }
}

export function formatTurnName(number: number): LocalizedText {
  return { en: `Turn ${number}`, zh: `第 ${number} 轮` }
}
