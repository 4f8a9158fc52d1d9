import { useState } from 'react'
import { formatShowAll } from '../messages.ts'
import { Button } from './button.tsx'

/** Returns the first `limit` of `entries`, and a button that shows the rest if there are any. */
export function useLimitedList<Entry>(entries: readonly Entry[], limit: number) {
  const [showsAll, setShowsAll] = useState(false)
  const isLimited = !showsAll && entries.length > limit
  return {
    visibleEntries: isLimited ? entries.slice(0, limit) : entries,
    showAllButton: isLimited && (
      <Button label={formatShowAll(entries.length)} variant="text" onClick={() => setShowsAll(true)} />
    ),
  }
}
