// `npm run soak`: tests all plugins on the real host with a long run, SIGKILL and disk failures.
import { createCleanupScope, scratchHome } from '@dsh-belay/testkit'
import { Argument, Command } from 'commander'
import { runCrashTrial } from './soak/crash-trial.ts'
import { runDiskFailureTrial } from './soak/disk-failure-trial.ts'
import { runEnduranceTrial } from './soak/endurance-trial.ts'
import { MOUNT_UNAVAILABLE_MESSAGE, mountSmallDisk } from './soak/small-disk.ts'

const TRIALS = {
  endurance: (seed: string) => runEnduranceTrial({ seed, sessions: 10, turns: 5 }),
  crash: (seed: string) => runCrashTrial({ seed, kills: 20 }),
  'disk-failure'(seed: string) {
    const home = scratchHome()
    const disk = mountSmallDisk(home)
    if (!disk) throw new Error(MOUNT_UNAVAILABLE_MESSAGE)
    return runDiskFailureTrial({ seed, turns: 3 }, home, disk)
  },
}
const names = Object.keys(TRIALS)

await new Command('npm run soak --')
  .description(
    'Fails if work is lost, a gate fails open, a report or a rewind is wrong, an alert is lost or memory grows.',
  )
  .addArgument(new Argument('[trials...]', 'what to run').choices(names).default(names, 'all'))
  .option('--seed <text>', 'chooses the calls, the faults and the moments of the kills', '1')
  .action(async (trials: (keyof typeof TRIALS)[], { seed }: { seed: string }) => {
    for (const trial of trials) {
      const cleanUp = createCleanupScope()
      try {
        console.log(`${trial} passed:`, await TRIALS[trial](seed))
      } finally {
        await cleanUp()
      }
    }
  })
  .parseAsync()
