import type { HandlerTable } from './handler.ts'
import {
  analyzeByVerb,
  analyzeRemoteCommand,
  branchOnOption,
  branchOnPattern,
  createCliHandler,
  emitDestroy,
  emitNothing,
  emitOpaque,
  emitPublish,
  emitSecret,
  emitServiceStop,
  type SubcommandRule,
} from './subcommands.ts'

const resourceKind = 'cluster'
const analyzeGetSecret: SubcommandRule = branchOnPattern(
  /(?:-o|--output)[ =]?(?:yaml|json|go-template|template|custom)|--template/,
  emitSecret,
  emitNothing,
)

/** Kubernetes, related tools and other schedulers. `exec` is handled in `wrappers.ts`. */
export const CLUSTER_HANDLERS: HandlerTable = {
  'kubectl oc k kubecolor': createCliHandler({
    resourceKind,
    options: `n|namespace= context= cluster= kubeconfig= s|server= user= token= as= as-group= request-timeout= v= o|output=
      l|selector= c|container= replicas=`,
    rules: {
      drain: emitDestroy,
      'adm drain': emitDestroy,
      taint: branchOnPattern(/:NoExecute(?!-)/, emitServiceStop),
      apply: branchOnOption('prune force', emitDestroy),
      replace: branchOnOption('force', emitDestroy),
      scale: branchOnPattern(/--replicas[ =]0\b/, emitServiceStop),
      'get (?:\\S+,)?secrets?(?:[,/]\\S+)?': analyzeGetSecret,
      'config view': branchOnOption('raw flatten', emitSecret, emitNothing),
      'create token|extract|view-secret': emitSecret,
      whoami: branchOnOption('t show-token', emitSecret, emitNothing),
      'logs|top|diff|wait|events|api-\\w+|cluster-info|auth (?:can-i|whoami)|config current-context|kustomize':
        emitNothing,
      'rollout (?:status|history)': emitNothing,
      debug: analyzeRemoteCommand,
      'run|exec|cp|label|annotate|patch|edit|expose|port-forward|rollout|krew|plugin': emitOpaque,
    },
  }),
  helm: createCliHandler({
    resourceKind,
    options: 'n|namespace= kube-context= kubeconfig= f|values= set= o|output=',
    rules: {
      'uninstall|un': emitDestroy,
      push: emitPublish,
      'search|status|history|lint|env|verify|repo (?:list|ls)': emitNothing,
      'repo|plugin|dependency|dep|upgrade|template|pull|package|rollback': emitOpaque,
    },
  }),
  'helmfile skaffold tilt devspace garden kapp kpt tanka tk': createCliHandler({
    resourceKind,
    options: 'f|file= e|environment= n|namespace= l|selector=',
    rules: { down: emitDestroy },
  }),
  'kubeadm talosctl k0s k0sctl microk8s rke': createCliHandler({
    resourceKind,
    options: 'n|nodes=',
    rules: { reset: emitDestroy },
  }),
  'kind k3d minikube crc': createCliHandler({
    resourceKind,
    options: 'p|profile=',
    rules: { '(?:cluster )?stop|image|cache|addons': emitOpaque },
  }),
  'argocd argo flux istioctl linkerd cilium velero tkn kn knative clusterctl vcluster rancher calicoctl virtctl crossplane':
    createCliHandler({
      resourceKind,
      options: 'n|namespace= context=',
      rules: { uninstall: emitDestroy, 'app sync': branchOnOption('prune', emitDestroy) },
    }),
  nomad: createCliHandler({
    resourceKind,
    options: '[one-dash]',
    rules: { '(?:job )?stop|system gc|node drain': emitDestroy },
  }),
  consul: createCliHandler({
    resourceKind,
    options: '[one-dash]',
    rules: { 'leave|force-leave|snapshot restore': emitDestroy },
  }),
  etcdctl: createCliHandler({
    resourceKind,
    options: 'endpoints= cacert= cert= key= user=',
    rules: { 'compact(?:ion)?': emitDestroy, '': analyzeByVerb },
  }),
}
