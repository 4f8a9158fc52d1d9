import type { ActionResult, FormField, LocalizedText } from '@dsh-belay/core-engine/internal'
import { type FormEvent, useEffect, useRef, useState } from 'react'
import { callApi, getErrorText, needsPairing, pairBrowser } from '../data/api.ts'
import { resolveLink, useSections } from '../data/use-sections.ts'
import { useTranslate } from '../host/host-context.ts'
import { MESSAGES } from '../messages.ts'
import { Blocks } from '../ui/blocks.tsx'
import { Button } from '../ui/button.tsx'
import { Modal } from '../ui/modal.tsx'
import { Notice } from '../ui/notices.tsx'
import { RichText } from '../ui/rich-text.tsx'
import { StatusFields } from '../ui/status-fields.tsx'
import type { ActionRequest } from './action-request.ts'
import { FieldInput } from './field-input.tsx'
import { usePreview } from './use-preview.ts'

const CODE_FIELD: FormField = { name: 'code', label: MESSAGES.pairingCode, type: 'text', placeholder: 'XXXX-XXXX-XXXX' }

interface Props {
  request: ActionRequest
  onDone(result: ActionResult): void
  onClose(): void
}

/** Collects the fields, confirmation or pairing code that an action needs, and runs it. Keeps the input on failure. */
export function ActionDialog({ request, onDone, onClose }: Props) {
  const translate = useTranslate()
  const { address, subject } = request
  // A field's choices can change while the form is open.
  const action =
    resolveLink(useSections().sections, { ...address, action: request.action.id })?.action ?? request.action
  const { fields = [], confirm, submitLabel = action.id === 'edit' ? MESSAGES.save : action.label } = action
  const needsNoInput = fields.length === 0 && !confirm && !action.hasPreview
  const [values, setValues] = useState(address.values)
  const [code, setCode] = useState<string>()
  const [errorText, setErrorText] = useState<LocalizedText>()
  const [isRunning, setRunning] = useState(needsNoInput)
  const preview = usePreview(request, values)
  const form = useRef<HTMLFormElement>(null)

  async function runAction(event?: FormEvent) {
    event?.preventDefault()
    setRunning(true)
    setErrorText(undefined)
    try {
      if (code !== undefined) await pairBrowser(code)
      setCode(undefined)
      onDone(await callApi('act', { ...address, action: action.id, values: { ...values, ...preview.value?.values } }))
    } catch (error) {
      setRunning(false)
      // The user may have closed the dialog during a slow action.
      if (!form.current) return onDone({ text: getErrorText(error), tone: 'danger' })
      if (needsPairing(error)) return setCode('')
      setErrorText(getErrorText(error))
      preview.reload()
    }
  }
  useEffect(() => void (needsNoInput && runAction()), [])

  const renderField = (field: FormField) => (
    <FieldInput
      key={field.name}
      field={field}
      value={values[field.name] ?? ''}
      onChange={(value) => setValues({ ...values, [field.name]: value })}
    />
  )
  return (
    <Modal label={translate(action.label)} className="belay-dialog" onClose={onClose}>
      <form ref={form} onSubmit={runAction}>
        <h2>{translate(action.label)}</h2>
        <div className="belay-dialog-body">
          {subject && <p className="belay-subject">{translate(subject)}</p>}
          {confirm && (
            <p>
              <RichText text={confirm} />
            </p>
          )}
          {fields.map(renderField)}
          {action.hasPreview && <PreviewView preview={preview} />}
          {preview.value?.fields?.map(renderField)}
          {code !== undefined && (
            <div className="belay-pairing" ref={focusInput}>
              <p>{translate(MESSAGES.pairingExplanation)}</p>
              <FieldInput field={CODE_FIELD} value={code} onChange={setCode} />
            </div>
          )}
        </div>
        {errorText && <Notice tone="danger" text={errorText} />}
        <footer>
          <Button label={isRunning ? MESSAGES.close : MESSAGES.cancel} onClick={onClose} />
          <Button
            type="submit"
            variant="primary"
            label={isRunning ? MESSAGES.working : submitLabel}
            disabled={isRunning || !preview.isReady}
          />
        </footer>
      </form>
    </Modal>
  )
}

function PreviewView({ preview: { value, errorText, isPending } }: { preview: ReturnType<typeof usePreview> }) {
  if (errorText) return <Notice tone="danger" text={errorText} />
  const { text, tone = 'muted', facts, blocks } = value ?? { text: MESSAGES.loading }
  return (
    <div className="belay-preview" aria-busy={isPending}>
      {text && <Notice tone={tone} text={text} />}
      <StatusFields layout="rows" facts={facts} />
      <Blocks blocks={blocks} />
    </div>
  )
}

function focusInput(container: HTMLElement | null): void {
  container?.querySelector('input')?.focus()
}
