import { filterChangesInEffect } from '../checkpoints/revert/selection.ts'
import { type CheckpointKind, getCheckpointKind } from '../checkpoints/revert/undo-messages.ts'
import { type Checkpoint, CheckpointStore } from '../checkpoints/store/checkpoint-store.ts'
import { listChanges } from '../checkpoints/store/manifest.ts'
import { formatMessage, limitList } from '../messages/catalog.ts'
import { createLocalizedError } from '../messages/errors.ts'
import type { LocalizedText, Pane, PaneItem, Severity } from '../model/status.ts'
import { toRelativePath } from '../paths/paths.ts'
import type { Storage } from '../storage/storage.ts'
import { loadCheckpointDetail } from './checkpoint-detail.ts'
import { createRevertActions } from './revert-actions.ts'

const PAGE_SIZE = 30

const BADGES: Record<CheckpointKind, { text: LocalizedText; tone: Severity }> = {
  loss: { text: { en: 'Unsaved work lost', zh: '未保存的工作丢失' }, tone: 'danger' },
  deletion: { text: { en: 'Deleted or replaced', zh: '已删除或替换' }, tone: 'warning' },
  edit: { text: { en: 'Edit', zh: '编辑' }, tone: 'muted' },
  unfinished: { text: { en: 'Running or interrupted', zh: '运行中或已中断' }, tone: 'warning' },
  undone: { text: { en: 'Undone', zh: '已撤销' }, tone: 'good' },
  undo: { text: { en: 'Your undo or rewind', zh: '你的撤销或回退' }, tone: 'muted' },
}

export function createCheckpointsPane(storage: Storage): Pane {
  const store = new CheckpointStore(storage)
  return {
    id: 'checkpoints',
    title: { en: 'Checkpoints', zh: '检查点' },
    layout: 'list',
    empty: {
      en: 'Each call that changes files appears here, and can be undone.',
      zh: '每次修改文件的调用都会显示在这里，并且可以撤销。',
    },
    actions: createRevertActions(storage),
    load({ workspace, cursor }) {
      const checkpoints = store.listCheckpoints({
        workspace,
        limit: PAGE_SIZE + 1,
        ...(cursor && { before: Number(cursor) }),
      })
      const page = checkpoints.slice(0, PAGE_SIZE)
      return {
        items: page.map((checkpoint) => toPaneItem(store, checkpoint)),
        ...(checkpoints.length > PAGE_SIZE && { next: String(page.at(-1)?.seq) }),
      }
    },
    async detail({ itemId = '' }) {
      const checkpoint = store.findCheckpoint(itemId)
      if (!checkpoint) throw createLocalizedError({ en: 'That checkpoint has expired.', zh: '该检查点已过期。' })
      return loadCheckpointDetail(store, checkpoint)
    },
  }
}

function toPaneItem(store: CheckpointStore, checkpoint: Checkpoint): PaneItem {
  const { id, at, summary, session } = checkpoint
  const item = { id, at, session: session ?? undefined, title: summary, facts: [{ label: 'ID', value: id }] }
  try {
    return { ...item, ...describeChanges(store, checkpoint) }
  } catch {
    // A damaged manifest must not hide the other rows. The row's detail shows the error.
    return { ...item, badges: [{ text: { en: 'Damaged', zh: '已损坏' }, tone: 'danger' }] }
  }
}

function describeChanges(store: CheckpointStore, checkpoint: Checkpoint): Partial<PaneItem> {
  const manifest = store.readManifest(checkpoint)
  const paths = manifest.files
    .filter(({ category }) => category !== 'git')
    .toSorted((a, b) => Number(b.loss === 'unsaved') - Number(a.loss === 'unsaved'))
    .map(({ path }) => toRelativePath(checkpoint.workspace, path))
  const names = limitList([...new Set(paths)])
  const isUndone = listChanges(manifest).length > 0 && listChanges(filterChangesInEffect(store, manifest)).length === 0
  return {
    ...(names.length > 0 && { subtitle: { en: formatMessage(names, 'en'), zh: formatMessage(names, 'zh') } }),
    badges: [BADGES[isUndone ? 'undone' : getCheckpointKind(checkpoint)]],
    actions: isUndone ? [] : ['undo'],
  }
}
