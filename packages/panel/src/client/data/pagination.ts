import type { PanePage } from '@dsh-belay/core-engine/internal'

type LoadPage = (cursor?: string) => Promise<PanePage>

/** Reloads only the first page, and keeps the later rows of `current` if the two overlap. */
export async function refreshFirstPage(load: LoadPage, current: PanePage | undefined): Promise<PanePage> {
  const first = await load()
  const [newItems, oldItems] = [first.items ?? [], current?.items ?? []]
  const overlapIndex = oldItems.findIndex(({ id }) => id === newItems.at(-1)?.id)
  if (!current || first.next === undefined || overlapIndex < 0) return first
  return mergePages(first, { ...current, items: oldItems.slice(overlapIndex + 1) })
}

/** Loads pages until there are `minRowCount` rows or no next page. */
export async function loadMorePages(load: LoadPage, current: PanePage, minRowCount: number): Promise<PanePage> {
  let all = current
  while (all.next !== undefined && countRows(all) < minRowCount) {
    const merged = mergePages(all, await load(all.next))
    if (countRows(merged) === countRows(all)) return merged
    all = merged
  }
  return all
}

export function countRows(page: PanePage | undefined): number {
  return page?.items?.length ?? 0
}

function mergePages({ next: _next, items = [], ...head }: PanePage, tail: PanePage): PanePage {
  const knownIds = new Set(items.map(({ id }) => id))
  const added = (tail.items ?? []).filter(({ id }) => !knownIds.has(id))
  return { ...head, items: [...items, ...added], ...(tail.next !== undefined && { next: tail.next }) }
}
