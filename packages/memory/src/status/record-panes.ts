import { estimateTokens, type Pane, type PanePage, type PaneRequest } from '@dsh-belay/core-engine/internal'
import type { ListOptions, ProjectMemoryRepository } from '../records/project-repository.ts'
import { MAX_HOT_PAGES } from '../records/retention.ts'
import type { MemoryService } from '../service.ts'
import { renderSnapshot } from '../session/prompt-text.ts'
import { loadState } from '../session/saved-state.ts'
import { createAddAction, createEditAction, createForgetAction } from './record-actions.ts'
import { loadRecordBlocks, toRecordItem } from './record-view.ts'

const PAGE_SIZE = 50

/** Creates the panes of the pages, of the pages in the prompt, and of the compactions. */
export function createRecordPanes(memory: MemoryService): Record<'pages' | 'hot' | 'compactions', Pane> {
  /** Returns `fallback` if the request has no `workspace` or the database does not exist. */
  const withRepository =
    <Result>(fallback: Result, handler: (repository: ProjectMemoryRepository, request: PaneRequest) => Result) =>
    (request: PaneRequest) =>
      request.workspace && memory.store.exists ? handler(memory.getRepository(request.workspace), request) : fallback
  const actions = [createEditAction(memory), createForgetAction(memory)]
  const common = {
    layout: 'list',
    actions,
    detail: withRepository([], (repository, { itemId = '' }) =>
      repository.getAll([itemId]).flatMap((record) => loadRecordBlocks(repository, record)),
    ),
  } as const
  return {
    pages: {
      ...common,
      id: 'pages',
      title: { en: 'Pages', zh: '页面' },
      empty: {
        en: 'A page is a fact that later sessions know. The agent saves pages as it works, and you can add your own.',
        zh: '页面是之后的会话都会知道的事实。智能体工作时会保存页面，你也可以自己添加。',
      },
      filters: [{ name: 'query', label: { en: 'Search memory', zh: '搜索记忆' }, type: 'text' }],
      actions: [createAddAction(memory, { en: 'Add page', zh: '添加页面' }, false), ...actions],
      load: withRepository({}, (repository, { values: { query }, cursor }) =>
        query?.trim()
          ? { items: repository.search(query, PAGE_SIZE).map(toRecordItem) }
          : loadRecordPage(repository, cursor, { only: 'page' }),
      ),
    },
    hot: {
      ...common,
      id: 'hot',
      title: { en: 'In the prompt', zh: '提示词中的页面' },
      empty: {
        en: 'No page is in this session’s prompt. A page saved now joins it from the next session on.',
        zh: '提示词中没有页面。现在保存的页面从下一个会话起生效。',
      },
      load: withRepository({}, (repository, { sessionId }) =>
        loadHotPage(repository, sessionId, memory.settings.hotTokens),
      ),
    },
    compactions: {
      ...common,
      id: 'compactions',
      title: { en: 'Compactions', zh: '压缩' },
      empty: {
        en: 'When the context is compacted, what was dropped is listed here.',
        zh: '上下文压缩后，这里会列出被移出的内容。',
      },
      load: withRepository({}, (repository, { cursor }) => loadRecordPage(repository, cursor, { only: 'compaction' })),
    },
  }
}

function loadRecordPage(
  repository: ProjectMemoryRepository,
  cursor: string | undefined,
  { only }: Pick<ListOptions, 'only'>,
): PanePage {
  const records = repository.list({ only, before: Number(cursor) || undefined, limit: PAGE_SIZE })
  return { items: records.map(toRecordItem), ...(records.length === PAGE_SIZE && { next: `${records.at(-1)?.slot}` }) }
}

/** Lists the snapshot of `sessionId` or, if there is none, the snapshot that a new session would get. */
function loadHotPage(repository: ProjectMemoryRepository, sessionId: string | undefined, maxTokens: number): PanePage {
  const snapshotIds = sessionId && loadState(repository.store, sessionId).snapshotIds
  const pages = snapshotIds ? repository.getAll(snapshotIds) : repository.list({ only: 'hot', limit: MAX_HOT_PAGES })
  const { ids, text } = renderSnapshot(pages, maxTokens)
  const tokens = estimateTokens(text)
  return {
    facts: [
      { label: { en: 'Tokens', zh: 'Token 数' }, value: `${tokens} / ${maxTokens}`, share: tokens / (maxTokens || 1) },
    ],
    items: pages.filter(({ id }) => ids.includes(id)).map(toRecordItem),
  }
}
