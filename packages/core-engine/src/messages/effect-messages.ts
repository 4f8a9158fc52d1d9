import type { MessageText } from '../model/message.ts'
import { defineMessages } from './catalog.ts'
import { recognizeMessage } from './recognize.ts'

/** Verb phrases for effects. */
export const createEffectPhrase = defineMessages({
  'effect.read': { en: 'read {target}', zh: '读取 {target}' },
  'effect.list': { en: 'list {target}', zh: '列出 {target}' },
  'effect.write-create': { en: 'write {target} (create)', zh: '创建 {target}' },
  'effect.write-append': { en: 'write {target} (append)', zh: '追加写入 {target}' },
  'effect.write-edit': { en: 'write {target} (edit)', zh: '编辑 {target}' },
  'effect.write-replace': { en: 'write {target} (replace)', zh: '覆盖 {target}' },
  'effect.write-empty': { en: 'write {target} (empty)', zh: '清空 {target}' },
  'effect.write-revert': { en: 'write {target} (revert)', zh: '还原 {target}' },
  'effect.delete': { en: 'delete {target}', zh: '删除 {target}' },
  'effect.move': { en: 'move {target} to {destination}', zh: '将 {target} 移动到 {destination}' },
  'effect.permissions': { en: 'change the permissions of {target}', zh: '修改 {target} 的权限' },
  'effect.discard-edits': { en: 'discard uncommitted edits', zh: '丢弃未提交的修改' },
  'effect.discard-index': { en: 'discard staged content', zh: '丢弃已暂存的内容' },
  'effect.discard-untracked': { en: 'discard untracked files', zh: '丢弃未跟踪的文件' },
  'effect.discard-worktree': { en: 'discard the worktree {path}', zh: '丢弃工作树 {path}' },
  'effect.discard-ref': { en: 'discard the commits that only {ref} holds', zh: '丢弃仅存在于 {ref} 的提交' },
  'effect.discard-stashes': { en: 'discard every stash', zh: '丢弃所有 stash' },
  'effect.git-history': { en: 'git history: {operation}', zh: '改写 git 历史：{operation}' },
  'effect.git-setting': { en: "set git's {name}", zh: '设置 git 配置项 {name}' },
  'effect.destroy': { en: 'destroy {name} ({resource})', zh: '销毁 {name}（{resource}）' },
  'effect.device': { en: 'write the device {device}', zh: '写入设备 {device}' },
  'effect.secret': { en: 'reveal {name}', zh: '显示 {name}' },
  'effect.fetch': { en: 'fetch {url}', zh: '访问 {url}' },
  'effect.send-data': { en: 'send data to {destination} ({channel})', zh: '向 {destination} 发送数据（{channel}）' },
  'effect.send': {
    en: 'send {files} to {destination} ({channel})',
    zh: '将 {files} 发送到 {destination}（{channel}）',
  },
  'effect.service-start': { en: 'start the service {name}', zh: '启动服务 {name}' },
  'effect.service-stop': { en: 'stop the service {name}', zh: '停止服务 {name}' },
  'effect.service-restart': { en: 'restart the service {name}', zh: '重启服务 {name}' },
  'effect.signal': { en: 'signal {name}', zh: '向进程 {name} 发送信号' },
  'effect.halt': { en: 'halt: {cause}', zh: '使系统无法使用：{cause}' },
  'effect.tamper': { en: 'tamper: {cause}', zh: '干预 Belay：{cause}' },
  'effect.syntax-error': { en: 'stop at a syntax error, which bash reports', zh: '因语法错误而被 bash 中止' },
  'effect.run-download': { en: 'run {program} on downloaded text', zh: '用 {program} 执行下载的内容' },
  'effect.run': { en: 'run {program}', zh: '运行 {program}' },
  'effect.memory': { en: 'memory {operation} ({size} tokens)', zh: '记忆操作 {operation}（{size} token）' },
  'effect.unresolved': { en: 'unresolved: {cause@phrase}', zh: '无法确定：{cause}' },
  // These match the most English, so `recognizeMessage` must try them last.
  'effect.discard-in': { en: '{discard@effect} in {paths}', zh: '{discard}（{paths}）' },
  'effect.discard-stash': { en: 'discard {ref}', zh: '丢弃 {ref}' },
  'effect.remote': { en: '{action} on {host}', zh: '在 {host} 上{action}' },
})

/** The English that the analyzer puts into effects. Approval keys hash it, so it is translated only for display. */
defineMessages({
  'phrase.depth': { en: 'the command nests more than {limit} levels deep', zh: '命令嵌套超过 {limit} 层' },
  'phrase.substitution-depth': {
    en: 'command substitutions nest too deeply to be parsed',
    zh: '命令替换嵌套过深，无法解析',
  },
  'phrase.steps': {
    en: 'the command expands to more than {limit} commands and words',
    zh: '命令展开后超过 {limit} 个命令和单词',
  },
  'phrase.word-size': {
    en: 'a word expands to {size} characters, more than 1 MB',
    zh: '某个参数展开后有 {size} 个字符，超过 1 MB',
  },
  'phrase.source-size': {
    en: 'the source has {size} characters and is longer than 1 MB',
    zh: '源码有 {size} 个字符，超过 1 MB',
  },
  'phrase.script-size': {
    en: 'a nested script has {size} characters; the maximum is {limit}',
    zh: '嵌套的脚本有 {size} 个字符，上限为 {limit}',
  },
  'phrase.glob-program': { en: 'the program {name} is named by a glob', zh: '程序名 {name} 含有通配符' },
  'phrase.decoded-script': { en: 'a shell runs the text that {name} decodes', zh: 'shell 将执行由 {name} 解码的文本' },
  'phrase.dialect': { en: 'the shell dialect "{name}" is not supported', zh: '不支持 {name} 这种 shell' },
  'phrase.bash-syntax': { en: 'the command is not valid bash ({error})', zh: '命令不符合 bash 语法（{error}）' },
  'phrase.powershell-syntax': {
    en: 'the script cannot be parsed as PowerShell ({error})',
    zh: '脚本不符合 PowerShell 语法（{error}）',
  },
  'phrase.arguments': { en: 'the arguments are not an object', zh: '参数不是对象' },
  'phrase.string-argument': { en: 'argument "{name}" is not a string', zh: '参数 {name} 不是字符串' },
  'phrase.number-argument': { en: 'argument "{name}" is not a number', zh: '参数 {name} 不是数字' },
  'phrase.enum-argument': {
    en: 'argument "{name}" is "{value}"; expected {values}',
    zh: '参数 {name} 的值是“{value}”，应为 {values}',
  },
  'phrase.size': { en: 'the command is too large or nests too deeply', zh: '命令过长或嵌套过深' },
  'phrase.analysis': { en: 'the analysis failed ({error})', zh: '分析出错（{error}）' },
  'phrase.disk-timeout': { en: 'the disk could not be read within {seconds} s', zh: '未能在 {seconds} 秒内读完磁盘' },
  'phrase.describer': { en: 'its effects could not be described: {error}', zh: '未能获取此工具的影响说明：{error}' },
  'phrase.fork-bomb': { en: 'a fork bomb', zh: 'fork 炸弹' },
  'phrase.write': { en: 'a write to {path}', zh: '写入 {path}' },
  'phrase.machine': { en: 'this machine', zh: '本机' },
  'phrase.computer': { en: 'the computer', zh: '本机' },
  'phrase.firewall': { en: 'the firewall', zh: '防火墙' },
  'phrase.git-credentials': { en: "git's stored credentials", zh: 'git 保存的凭据' },
  'phrase.tool-target': { en: 'whatever {tool} is aimed at', zh: '{tool} 的操作对象' },
  'phrase.scheduled-task': { en: 'the scheduled task {id}', zh: '定时任务 {id}' },
})

/** Returns the message for the `why`, `how` or `name` of an effect, or the text itself if it is data. */
export function recognizePhrase(text: string): MessageText {
  return recognizeMessage(text, 'phrase.')
}
