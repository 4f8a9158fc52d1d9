import { type ReactNode, useLayoutEffect, useRef } from 'react'

interface Props {
  label: string
  className: string
  /** If true, a click outside closes the dialog. Leave it unset where that would discard input. */
  lightDismiss?: boolean
  onClose(): void
  children: ReactNode
}

/** A native `<dialog>`, which traps focus and closes on Escape. */
export function Modal({ label, className, lightDismiss, onClose, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const dialog = ref.current
    dialog?.showModal()
    // Closing the dialog before it unmounts restores the focus.
    return () => dialog?.close()
  }, [])
  return (
    <dialog
      ref={ref}
      className={`belay ${className}`}
      aria-label={label}
      // The `close` event is asynchronous, and would discard a dialog that the next key has already reopened.
      onCancel={(event) => event.target === ref.current && onClose()}
      onClose={(event) => event.target === ref.current && onClose()}
      onMouseDown={(event) => lightDismiss && event.target === ref.current && onClose()}
      onKeyDown={(event) => event.stopPropagation()}
    >
      {children}
    </dialog>
  )
}
