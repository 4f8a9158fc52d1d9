/** Scores a record's text by how likely it is to answer a query, apart from the terms that they share. */

interface AnswerType {
  query: RegExp
  answer: RegExp
  /** Score multiplier for a record that matches `answer`. */
  boost: number
}

/** In order: a time, a number, a location, a cause and a list. Only the first that a query asks for applies. */
const ANSWER_TYPES: readonly AnswerType[] = [
  {
    query:
      /\bwhen\b|\bhow (?:long|often)|\b(?:what|which) (?:year|month|day|date|time)\b|什么时候|何时|哪一?[年天月]|时间|多久|几[年月]/i,
    answer:
      /\b(?:yesterday|tonight|tomorrow|ago|recently|(?:last|next) \w+|\w+day|weekend|(?:second|minute|hour|day|week|month|year)s?|nightly|daily|\d{4}|\d+:\d\d)\b|[\d一二三四五六七八九十] ?[年月日天世秒]/i,
    boost: 1.45,
  },
  {
    query:
      /\bhow (?:many|much|old|big|large)\b|\b(?:port|version|limit|size|threshold|timeout)\b|多少|几|多[大高长重]/i,
    answer: /\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice)\b|[二两三四五六七八九十百千万]/i,
    boost: 1.45,
  },
  {
    query: /\bwhere\b|哪[里儿]|地区|地方|位置/i,
    answer: /\b(?:in|at|to|from|under) (?:[A-Z]|[\w.-]*\/)|位于|分布|[产生]于|[省市县州区国岛]|目录/,
    boost: 1.15,
  },
  {
    query: /\bwhy\b|为什么|为何|原因/i,
    answer: /\b(?:because|since|so|caused?)\b|因|由于|为了|所以|导致/i,
    boost: 1.15,
  },
  { query: /\bwhich\b|\bwhat \w+s\b|哪些/i, answer: /, \w+,? and |、/, boost: 1.15 },
]

/** Subtracted from the multiplier in proportion to the share of the text that is questions. */
const QUESTION_PENALTY = 0.1
/** Score multiplier for a text that is more about its reader than its author, as a reply or a request is. */
const REPLY_FACTOR = 0.9
/** Score multiplier for a text that names something: a proper noun, a quoted title or code. */
const NAME_BOOST = 1.15
const NAME = /\b[a-z]+ [A-Z][a-z]|["`]\w/
const SECOND_PERSON = /\byour?\b/gi
const FIRST_PERSON = /\b(?:I|me|my|we|our)\b/gi

/** Returns a function that gives the score multiplier of a record's text for `query`. */
export function createAnswerScorer(query: string): (text: string) => number {
  const type = ANSWER_TYPES.find((each) => each.query.test(query))
  return (text) => {
    const isReply = countMatches(text, SECOND_PERSON) > countMatches(text, FIRST_PERSON)
    return (
      (type?.answer.test(text) ? type.boost : 1) *
      (NAME.test(text) ? NAME_BOOST : 1) *
      (isReply ? REPLY_FACTOR : 1) *
      (1 - QUESTION_PENALTY * computeQuestionShare(text))
    )
  }
}

function countMatches(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0
}

function computeQuestionShare(text: string): number {
  const questions = text.match(/[^.!?。！？]+[.!?。！？]?/g)?.filter((sentence) => /[?？]$/.test(sentence)) ?? []
  return questions.join('').length / (text.length || 1)
}
