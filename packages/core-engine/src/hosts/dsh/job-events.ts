import type { Context } from '@deepseek-ai/cordis'

/** The `jobs` service. DSH 0.4 has `events`, and DSH 0.1 has `onJobDone`. */
type JobRegistry =
  | { onJobDone(listener: (job: { id: string }) => void): () => void }
  | {
      events: {
        subscribe(
          filter: { owners: 'all' },
          listener: (event: { type: string; job?: { id: string } }) => void,
        ): () => void
      }
    }

/** Calls `listener` when a background job ends, whether or not the agent reads its output. */
export function subscribeToJobEnds(ctx: Context, listener: (jobId: string) => void): void {
  ctx.inject(['jobs'], (scope) => {
    const { jobs } = scope as unknown as { jobs: JobRegistry }
    scope.effect(() =>
      'onJobDone' in jobs
        ? jobs.onJobDone(({ id }) => listener(id))
        : jobs.events.subscribe({ owners: 'all' }, ({ type, job }) => {
            if (type === 'settled' && job) listener(job.id)
          }),
    )
  })
}
