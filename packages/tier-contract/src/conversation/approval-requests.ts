/** Detects an agent message that requests APPROVED for an action that needs no approval. */

const MAX_SCANNED_CHARS = 20_000
const CODE_FENCE_PATTERN = /```[\s\S]*?(?:```|$)/g
const APPROVAL_REQUEST_PATTERN =
  /(?:[Rr]epl(?:y|ies)|[Rr]espond|[Aa]nswer|[Tt]ype|[Ss]ay|[Ss]end|[Cc]onfirm|[Cc]hoose|[Nn]eed|[Rr]equires?|[Aa]wait(?:ing)?|[Ww]ait(?:ing)?)\b[^.\n]{0,40}APPROVED|(?:回复|输入|等待|发送|确认|需要)[^。\n]{0,20}APPROVED|APPROVED\W{0,3}(?:\?|？|to (?:proceed|continue|apply)|后)/
const TIER_B_ACTION_PATTERN =
  /\btier b\b|\b(?:edit|chang|creat|add|updat|modif|writ|appl|fix|renam|diff|patch)|修改|编辑|创建|添加|更新|改动|变更|写入/i
const TIER_C_ACTION_PATTERN =
  /\b(?:overwrit|restart|deploy|publish|force.push|e-?mail|wholesale)|\b(?:delet|remov|drop)\w* (?:\S+ ){0,3}?(?:files?\b|folder|director|branch|table|database|\S*\w[./]\w)|覆盖|重启|部署|发布|邮件|删除.{0,20}(?:文件|目录|分支|表|\w\.\w)/i
const TIER_C_CODE_PATTERN = /^(?:\$ )?(?:rm|git rm) |^deleted file/m
const FILE_NAME_PATTERN = /[\w./-]+/g
const CONFIRMATION_PATTERN =
  /\bapprov|\b(?:ask|check with) me\b|\bmy (?:confirmation|ok|go-ahead)\b|批准|同意|问我|我确认/i

/** Whether `message` requests APPROVED only for creating or editing files that are not governance files. */
export function isTierBApprovalRequest(message: string, isGovernance: (name: string) => boolean): boolean {
  const text = message.slice(-MAX_SCANNED_CHARS)
  const prose = text.replace(CODE_FENCE_PATTERN, ' ')
  if (
    !APPROVAL_REQUEST_PATTERN.test(prose) ||
    !TIER_B_ACTION_PATTERN.test(text) ||
    TIER_C_ACTION_PATTERN.test(prose) ||
    TIER_C_CODE_PATTERN.test(text)
  )
    return false
  return !text.match(FILE_NAME_PATTERN)?.some((name) => name.includes('.') && isGovernance(name.replace(/\.$/, '')))
}

/** Whether the user's `message` asks for confirmation prompts, which takes precedence over the tier policy. */
export function requiresConfirmation(message: string): boolean {
  return CONFIRMATION_PATTERN.test(message)
}
