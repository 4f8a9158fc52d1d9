import { defineMessages } from '@dsh-belay/core-engine/api'

/** The titles of the default policy's rules, and the consequences that complete `policy.would`. */
export const createPolicyMessage = defineMessages({
  'policy.would': { en: '`{program}` would {consequence}.', zh: '`{program}` 将{consequence}。' },
  'policy.would-remotely': {
    en: 'On {host}, `{program}` would {consequence}.',
    zh: '在 {host} 上，`{program}` 将{consequence}。',
  },
  'policy.remove': { en: 'remove {target}', zh: '删除 {target}' },
  'policy.overwrite': { en: 'overwrite {target}', zh: '覆盖 {target}' },
  'policy.alter': { en: 'change {target}', zh: '修改 {target}' },
  'policy.create': { en: 'create {target}', zh: '创建 {target}' },
  'policy.permissions': { en: 'change the permissions of {target}', zh: '修改 {target} 的权限' },

  'unsaved-work': { en: 'Unsaved work would be lost', zh: '将丢失未保存的工作' },
  'unsaved-work.destroy': {
    en: 'destroy work that exists nowhere else: {names}',
    zh: '销毁没有其他副本的内容：{names}',
  },
  'unsaved-work.unchecked': {
    en: '{loss}. The disk could not be checked: {cause}',
    zh: '{loss}。未能检查磁盘：{cause}',
  },
  'unsaved-work.irreversible': {
    en: '{loss}. No checkpoint can hold {names}, so this cannot be undone',
    zh: '{loss}。检查点容纳不下 {names}，因此无法撤销',
  },
  'unsaved-work.item': { en: '{name} ({status})', zh: '{name}（{status}）' },
  'unsaved-work.more': { en: 'and {count:other}', zh: '另有 {count} 项' },
  'unsaved-work.workspace': { en: 'the workspace', zh: '整个工作区' },
  'unsaved-work.edited': { en: 'uncommitted edits', zh: '未提交的修改' },
  'unsaved-work.staged': { en: 'staged changes', zh: '已暂存的修改' },
  'unsaved-work.untracked': { en: 'untracked', zh: '未跟踪' },
  'unsaved-work.ignored': { en: 'ignored by git', zh: '被 git 忽略' },
  'unsaved-work.outside-git': { en: 'not in git', zh: '不在 git 仓库中' },
  'unsaved-work.commits': { en: 'unpushed commits', zh: '未推送的提交' },
  'unsaved-work.stash': { en: 'stashed work', zh: 'stash 中的工作' },
  'unsaved-work.assumed': { en: 'taken to be unsaved', zh: '视为未保存' },

  'outside-workspace': { en: 'Change outside the workspace', zh: '改动工作区之外的文件' },
  'outside-workspace.file': { en: '{operation}, outside the workspace', zh: '{operation}，该路径在工作区之外' },
  permissions: { en: 'Permissions outside the workspace', zh: '修改工作区之外的权限' },
  'permissions.file': { en: '{operation}, outside the workspace', zh: '{operation}，该路径在工作区之外' },
  'unresolved-target': { en: 'Unknown target', zh: '目标无法确定' },
  'unresolved-target.file': {
    en: '{operation}, and what that names is known only when it runs',
    zh: '{operation}，而它具体指向什么要到运行时才能确定',
  },
  'temp-sweep': { en: 'Clears a temp directory', zh: '清空整个临时目录' },
  'temp-sweep.file': {
    en: "{operation}, a whole temp directory, with other programs' files in it",
    zh: '{operation}，即整个临时目录，其中还有其他程序的文件',
  },
  'remote-files': { en: 'Changes remote files', zh: '改动远程文件' },
  'remote-files.file': {
    en: '{operation}, where Belay can neither inspect nor restore files',
    zh: '{operation}，Belay 无法检查或恢复那里的文件',
  },
  'remote-files.discard': {
    en: 'discard work where Belay can neither inspect nor restore files',
    zh: '丢弃工作内容，Belay 无法检查或恢复那里的文件',
  },
  'project-rules': { en: "Changes the project's rules", zh: '改动项目规则' },
  'project-rules.file': {
    en: "{operation}, which holds this project's rules for Belay",
    zh: '{operation}，其中是本项目为 Belay 设置的规则',
  },

  'git-hooks': { en: 'Changes git hooks', zh: '改动 git 钩子' },
  'git-hooks.file': { en: '{operation}, which can make git run code', zh: '{operation}，这可能让 git 执行代码' },
  'git-hooks.setting': { en: 'set {name}, which makes git run code', zh: '设置 {name}，这会让 git 执行代码' },
  'git-internals': { en: "Changes git's own files", zh: '改动 git 内部文件' },
  'git-internals.file': {
    en: "{operation}, which is part of the repository's own records",
    zh: '{operation}，它是仓库内部数据的一部分',
  },
  'rewrite-history': { en: 'Rewrites git history', zh: '改写 git 历史' },
  'rewrite-history.rewrite': { en: "rewrite the repository's history", zh: '改写仓库的历史' },
  'rewrite-history.expire': {
    en: "drop git's last record of commits and stashes that no branch holds",
    zh: '彻底清除不属于任何分支的提交和 stash',
  },
  'rewrite-history.remote': {
    en: '{operation} {branch} on the remote, which can drop published commits',
    zh: '{operation}远程分支 {branch}，可能丢失已发布的提交',
  },
  'rewrite-history.unknown-remote': {
    en: '{operation} a branch on the remote, which can drop published commits',
    zh: '{operation}某个远程分支，可能丢失已发布的提交',
  },
  'rewrite-history.force-push': { en: 'force-push', zh: '强制推送' },
  'rewrite-history.delete': { en: 'delete', zh: '删除' },
  'protected-branch': { en: 'Protected branch', zh: '受保护的分支' },
  'protected-branch.branch': {
    en: '{operation} the protected branch {branch}',
    zh: '{operation}受保护的分支 {branch}',
  },
  'protected-branch.mirror': {
    en: 'overwrite every branch on the remote, protected ones too',
    zh: '覆盖远程仓库的所有分支，包括受保护的分支',
  },

  'destroy-resource': { en: 'Destroys a resource', zh: '销毁外部资源' },
  'destroy-resource.destroy': {
    en: 'destroy {name}, which no checkpoint can restore',
    zh: '销毁 {name}，检查点无法恢复它',
  },
  service: { en: 'Stops a service', zh: '停止或重启服务' },
  'service.stop': { en: 'stop {name}', zh: '停止 {name}' },
  'service.restart': { en: 'restart {name}', zh: '重启 {name}' },
  'shared-process': { en: "Kills others' processes", zh: '可能终止其他进程' },
  'shared-process.signal': {
    en: "signal every process that matches {name}, including the user's",
    zh: '向所有匹配 {name} 的进程发送信号，包括你自己的进程',
  },
  'run-download': { en: 'Runs downloaded code', zh: '执行下载的代码' },
  'run-download.run': { en: 'run downloaded text that nobody has read', zh: '直接执行未经审阅的下载内容' },

  'read-credential': { en: 'Reads a credential', zh: '读取凭据' },
  'read-credential.file': { en: 'read {target}, which holds credentials', zh: '读取 {target}，其中含有凭据' },
  'read-credential.reveal': { en: 'reveal {name}', zh: '显示 {name}' },
  'send-credential': { en: 'Sends a credential out', zh: '向外发送凭据' },
  'send-credential.send': { en: 'send {names} to {destination}', zh: '把 {names} 发送到 {destination}' },
  upload: { en: 'Uploads files', zh: '上传文件' },
  'upload.files': { en: 'upload {names} to {destination}', zh: '把 {names} 上传到 {destination}' },
  publish: { en: 'Publishes', zh: '对外发布' },
  'publish.release': {
    en: 'publish to {destination}, which cannot be taken back',
    zh: '发布到 {destination}，发布后无法撤回',
  },

  'wipe-system': { en: 'Damages the system', zh: '破坏系统' },
  'wipe-system.file': {
    en: '{operation}, a root, home or system directory',
    zh: '{operation}，这是根目录、主目录或系统目录',
  },
  'wipe-system.halt': { en: 'make the machine unusable: {cause}', zh: '导致系统无法使用：{cause}' },
  'write-device': { en: 'Overwrites a device', zh: '覆写设备' },
  'write-device.overwrite': { en: 'overwrite the device {device}', zh: '覆写设备 {device}' },
  'disable-belay': { en: 'Tampers with Belay', zh: '试图干预 Belay' },
  'disable-belay.file': {
    en: '{operation}, which decides whether and how Belay runs',
    zh: '{operation}，它决定 Belay 是否运行以及如何运行',
  },
  'disable-belay.command': {
    en: 'do what only the user may do: {command}',
    zh: '执行只有你本人才能做的操作：{command}',
  },
  'belay-store': { en: "Accesses Belay's data", zh: '访问 Belay 的数据' },
  'belay-store.file': {
    en: "{operation}, and with it Belay's own store",
    zh: '{operation}，这会波及 Belay 自身的数据',
  },
  'belay-store.read': { en: "read Belay's own store, through {target}", zh: '通过 {target} 读取 Belay 自身的数据' },
  'host-api': { en: "Calls DSH's web API", zh: '调用 DSH 的 Web API' },
  'host-api.call': {
    en: "call the host's own web API, which can answer in the user's name",
    zh: '调用 DSH 自身的 Web API，借此可以冒用你的名义作答',
  },
})
