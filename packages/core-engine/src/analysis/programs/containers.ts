import { analyzeComposeRun, analyzeContainerRun } from './container-run.ts'
import type { HandlerTable } from './handler.ts'
import {
  analyzeRemoteCommand,
  branchOnOption,
  branchOnPattern,
  createCliHandler,
  createDestructiveHandler,
  emitDestroy,
  emitNothing,
  emitOpaque,
  emitPublish,
} from './subcommands.ts'

const COMPOSE_OPTIONS = 'f|file= p|project-name= profile= env-file= project-directory= v|volumes'
const analyzeCompose = createCliHandler({
  resourceKind: 'container',
  options: COMPOSE_OPTIONS,
  rules: {
    '(?:compose )?(?:down|rm)': branchOnOption('volumes', emitDestroy),
    '(?:compose )?run': ({ call }) => analyzeComposeRun(call),
    '(?:compose )?(?:push|publish)': emitPublish,
    '(?:compose )?(?:ps|ls|logs|config|images|top|port|version|events)': emitNothing,
    '': emitOpaque,
  },
})

/**
 * Removing a named container or image is routine and is not a `destroy` effect; removing volumes, swarm resources or
 * everything at once is. `exec` is handled in `wrappers.ts`.
 */
const analyzeContainerEngine = createCliHandler({
  resourceKind: 'container',
  options: 'H|host= context= config= l|log-level= n|namespace= connection= filter= format= v|volumes a|all',
  rules: {
    '(?:container )?run': ({ call }) => analyzeContainerRun(call),
    compose: ({ call }) => analyzeCompose(call),
    '(?:container |image |pod )?(?:rm|rmi|remove)': (command) => {
      const isBulkRemoval =
        command.options.has('volumes', 'all') || command.rest.length === 0 || command.rest.some((name) => name.unknown)
      return isBulkRemoval ? emitDestroy(command) : emitOpaque(command)
    },
    '(?:builder|buildx|context|plugin|manifest) (?:prune|rm|remove)': emitOpaque,
    'network (?:rm|remove)': emitOpaque,
    'system reset|swarm leave|machine reset|(?:kube|play) down|stack down': emitDestroy,
    '(?:image |manifest |plugin )?push': emitPublish,
    'build|buildx (?:build|bake)': branchOnOption('push', emitPublish),
    'ps|images|logs|top|stats|port|diff|history|search|events|info|system df': emitNothing,
    'exec|start|stop|restart|kill|cp|tag|pull|commit|save|load|(?:container|pod|machine) (?:exec|stop|restart)':
      emitOpaque,
  },
})

export const CONTAINER_HANDLERS: HandlerTable = {
  'docker podman nerdctl finch': analyzeContainerEngine,
  'docker-compose podman-compose': analyzeCompose,
  'crictl ctr buildah': createCliHandler({
    rules: {
      push: emitPublish,
      'rmi?|rmp': branchOnOption('a all prune', emitDestroy),
      '(?:\\S+ )?(?:ps|ls|list|images|pods|inspect\\w*|logs|info)': emitNothing,
    },
  }),
  'skopeo crane oras regctl': createCliHandler({ resourceKind: 'repository', rules: { push: emitPublish } }),
  'vagrant multipass lxc incus limactl colima orb orbctl docker-machine machinectl distrobox toolbox tart':
    createCliHandler({
      resourceKind: 'container',
      options: 'c|command=',
      rules: {
        'snapshot restore|restore|factory-reset': emitDestroy,
        'exec|ssh|shell|enter': analyzeRemoteCommand,
        'stop|restart|suspend|run|plugin|box|image': emitOpaque,
      },
    }),
  'virsh qm pct pvesm pvesh xe xl govc prlctl vmrun': createCliHandler({
    resourceKind: 'container',
    options: 'c|connect=',
    rules: {
      '\\w+-(?:delete|destroy|undefine|wipe|revert|uninstall)|rollback|delsnapshot|(?:disk )?unlink|free|vm\\.destroy':
        emitDestroy,
    },
  }),
  vboxmanage: createCliHandler({
    resourceKind: 'container',
    rules: {
      'unregistervm|closemedium': branchOnOption('delete delete-all', emitDestroy),
      'snapshot \\S+ restore\\w*': emitDestroy,
    },
  }),
  'lxc-destroy': createDestructiveHandler('container'),
  'ddev lando': createCliHandler({
    resourceKind: 'container',
    rules: { 'stop|restart|poweroff': branchOnPattern(/--remove-data/, emitDestroy) },
  }),
}
