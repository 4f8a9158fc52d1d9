import { type Command, Option } from 'commander'
import type { DoctorOptions } from './doctor/doctor.ts'
import type { InitOptions } from './init/init.ts'
import type { UninstallOptions } from './init/uninstall.ts'
import type { Terminal } from './terminal.ts'

const PRESETS = ['recommended', 'strict', 'unattended', 'observe']

/** Registers the profile-level commands. Each implementation is imported lazily. */
export function registerSetup(program: Command, cli: Terminal): void {
  program
    .command('init')
    .description(
      "install a preset's plugins and settings into web, headless and desktop (or --profile), keeping your own",
    )
    .addOption(new Option('--preset <name>', "(default: the profile's last, or recommended)").choices(PRESETS))
    .option('--from <directory>', 'install from the tarballs in this directory, not from the registry')
    .option('--dry-run', 'only show what would change')
    .option('--no-probe', 'skip the final test on your DSH')
    .action(async (options: InitOptions) => (await import('./init/init.ts')).runInit(cli, options))
  program
    .command('uninstall')
    .description('remove the plugins from every profile (or --profile), keeping your data and your own settings')
    .option('--dry-run', 'only show what would change')
    .action(async (options: UninstallOptions) => (await import('./init/uninstall.ts')).runUninstall(cli, options))
  program
    .command('status')
    .description("show the counters of the profile's plugins")
    .action(async () => (await import('./status.ts')).printStatus(cli))
  program
    .command('doctor')
    .description('check the host, the profiles and the stored data, and say how to fix each problem (exit 1 if any)')
    .option('--notify', 'also send a test message to each notification target')
    .option('--probe', 'also start your DSH in a scratch directory, and test that a deletion is held')
    .action(async (options: DoctorOptions) => (await import('./doctor/doctor.ts')).runDoctor(cli, options))
}
