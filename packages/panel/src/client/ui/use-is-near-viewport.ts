import { type RefObject, useEffect, useState } from 'react'

/** Whether the element of `ref` is in view, or within a short scroll of it. */
export function useIsNearViewport(ref: RefObject<Element>): boolean {
  const [isNear, setNear] = useState(false)
  useEffect(() => {
    if (!ref.current) return
    const options = { rootMargin: '800px', scrollMargin: '800px' }
    const observer = new IntersectionObserver((entries) => setNear(entries.at(-1)?.isIntersecting ?? false), options)
    observer.observe(ref.current)
    return () => observer.disconnect()
  }, [ref])
  return isNear
}
