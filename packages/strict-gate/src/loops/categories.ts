export interface FailureCategory {
  name: string
  remedy: string
}

export const REFUSED_CATEGORY: FailureCategory = {
  name: 'refused',
  remedy: 'Rewording the call will not get it through. Take the safe way that the refusal names, or ask the user.',
}

const OTHER_CATEGORY: FailureCategory = {
  name: 'other',
  remedy: 'Read the whole error, and test one guess about its cause with a smaller command.',
}

/** The first match applies, so root causes are listed before the test failures that they produce. */
const CATEGORIES: readonly (FailureCategory & { pattern: RegExp })[] = [
  {
    name: 'stale edit',
    pattern: /FS_NOT_OBSERVED|FS_STALE|FS_EDIT|FS_AMBIGUOUS|old_str|patch does not apply|hunk .{0,20}failed/i,
    remedy: 'Read the file again, and copy the text to replace from what it holds now.',
  },
  {
    name: 'bad arguments',
    pattern: /INVALID_ARGS|UNKNOWN_TOOL|invalid arguments|(?:unknown|unrecognized|invalid) (?:tool|option)|^usage:/im,
    remedy: "Check the call against the tool's schema or the program's --help.",
  },
  {
    name: 'missing program',
    pattern: /command not found|is not recognized as|exit code:? 127|未找到命令/i,
    remedy: 'Find out what is installed and which scripts the project provides.',
  },
  {
    name: 'missing dependency',
    pattern: /cannot find (?:module|package)|MODULE_NOT_FOUND|no module named|could not resolve ["']|missing script/i,
    remedy: "Check the name against the project's manifest, and whether its dependencies are installed.",
  },
  {
    name: 'permission',
    pattern: /permission denied|EACCES|EPERM|read-only file system|access (?:is )?denied|unauthorized|权限不够/i,
    remedy: 'Work where you have access, or ask the user for it.',
  },
  {
    name: 'missing file',
    pattern: /no such file|ENOENT|FS_NOT_FOUND|cannot find (?:the )?path|没有那个文件/i,
    remedy: 'List the directory or search for the name instead of guessing paths.',
  },
  {
    name: 'resource in use',
    pattern: /EADDRINUSE|already in use|EBUSY|ENOSPC|no space left|out of memory|\.lock': File exists/i,
    remedy: 'Find what holds the port, lock, disk or memory before starting anything else.',
  },
  {
    name: 'network',
    pattern: /ECONN|ENOTFOUND|EAI_AGAIN|could not resolve host|connection (?:refused|reset)|too many requests/i,
    remedy: 'Check the address and that the service is up. If it is out of reach, go on without it and say so.',
  },
  {
    name: 'timeout',
    pattern: /timed out|ETIMEDOUT|TOOL_TIMEOUT/i,
    remedy: 'Run a smaller part or run it in the background, and check that it is not waiting for input.',
  },
  {
    name: 'syntax or type error',
    pattern: /syntax ?error|parse error|IndentationError|error TS\d|error\[E\d|compilation failed/i,
    remedy: 'Read the code around the first error, and fix that one before the others.',
  },
  {
    name: 'failing test',
    pattern: /assert|\bFAIL|\d (?:failed|failing)|tests? failed|^not ok/im,
    remedy: 'Run one failing test alone, and trace why its actual value differs before you edit again.',
  },
]

export function classifyFailure(text: string): FailureCategory {
  return CATEGORIES.find(({ pattern }) => pattern.test(text)) ?? OTHER_CATEGORY
}
