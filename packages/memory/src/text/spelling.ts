/** Whether one insertion, deletion, substitution or swap of adjacent letters turns `first` into `second`. */
export function isOneEditApart(first: string, second: string): boolean {
  if (first === second) return false
  let index = 0
  while (first[index] === second[index]) index++
  const hasSameRest = (firstOffset: number, secondOffset: number) =>
    first.slice(index + firstOffset) === second.slice(index + secondOffset)
  const isSwap = first[index] === second[index + 1] && first[index + 1] === second[index] && hasSameRest(2, 2)
  return isSwap || hasSameRest(1, 1) || hasSameRest(0, 1) || hasSameRest(1, 0)
}
