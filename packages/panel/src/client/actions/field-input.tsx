import type { FormField } from '@dsh-belay/core-engine/internal'
import { type ChangeEvent, type ComponentType, useId } from 'react'
import { useHostContext, useTranslate } from '../host/host-context.ts'
import { MESSAGES } from '../messages.ts'
import { RichText } from '../ui/rich-text.tsx'

const MAX_SESSIONS = 100

interface Props {
  field: FormField
  value: string
  onChange(value: string): void
}

interface ControlProps extends Props {
  id: string
}

const CONTROLS: Record<FormField['type'], ComponentType<ControlProps>> = {
  text: TextInput,
  secret: TextInput,
  multiline: TextInput,
  choice: Select,
  session: SessionSelect,
  checkbox: Checkbox,
  choices: CheckboxGroup,
}

export function FieldInput(props: Props) {
  const translate = useTranslate()
  const id = useId()
  const { type, label, help } = props.field
  const Control = CONTROLS[type]
  return (
    <div className="belay-field" data-type={type}>
      <label id={`${id}-label`} htmlFor={id}>
        {translate(label)}
      </label>
      <Control {...props} id={id} />
      {help && (
        <p id={`${id}-help`}>
          <RichText text={help} />
        </p>
      )}
    </div>
  )
}

function getControlAttributes({ id, field }: ControlProps) {
  return { id, required: field.required, 'aria-describedby': field.help && `${id}-help` }
}

function TextInput(props: ControlProps) {
  const { field, value, onChange } = props
  const attributes = {
    ...getControlAttributes(props),
    placeholder: useTranslate()(field.placeholder ?? ''),
    spellCheck: false,
    autoCapitalize: 'off',
    value,
    onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => onChange(event.target.value),
  }
  if (field.type === 'multiline') return <textarea {...attributes} />
  if (field.type === 'secret') return <input type="password" autoComplete="new-password" {...attributes} />
  return <input type="text" autoComplete="off" {...attributes} />
}

function Checkbox(props: ControlProps) {
  const { value, onChange } = props
  return (
    <input
      type="checkbox"
      {...getControlAttributes(props)}
      checked={value !== ''}
      onChange={(event) => onChange(event.target.checked ? 'true' : '')}
    />
  )
}

function CheckboxGroup({ id, field: { choices = [] }, value, onChange }: ControlProps) {
  const checkedValues = value.split(',')
  const toggleChoice = (toggledValue: string) =>
    choices
      .map((choice) => choice.value)
      .filter((choiceValue) => checkedValues.includes(choiceValue) !== (choiceValue === toggledValue))
      .join(',')
  return (
    <fieldset aria-labelledby={`${id}-label`}>
      {choices.map((choice) => (
        <FieldInput
          key={choice.value}
          field={{ name: choice.value, label: choice.label, type: 'checkbox' }}
          value={checkedValues.includes(choice.value) ? 'true' : ''}
          onChange={() => onChange(toggleChoice(choice.value))}
        />
      ))}
    </fieldset>
  )
}

function Select(props: ControlProps) {
  const translate = useTranslate()
  const { choices = [], required, placeholder } = props.field
  return (
    <select
      {...getControlAttributes(props)}
      value={props.value}
      onChange={(event) => props.onChange(event.target.value)}
    >
      <option value="">{translate(placeholder ?? (required ? '' : MESSAGES.all))}</option>
      {choices.map((choice) => (
        <option key={choice.value} value={choice.value}>
          {translate(choice.label)}
        </option>
      ))}
    </select>
  )
}

/** Lists the open session, then the `MAX_SESSIONS` most recent. Any other is selected by clicking it in a row. */
function SessionSelect(props: ControlProps) {
  const { viewContext, useSessions } = useHostContext()
  const sessions = useSessions(({ byId }) => byId)
  const recentIds = Object.values(sessions)
    .filter(({ blank }) => !blank)
    .sort((a, b) => b.updatedAt - a.updatedAt)
    .slice(0, MAX_SESSIONS)
    .map(({ id }) => id)
  const ids = new Set([viewContext.sessionId ?? '', props.value, ...recentIds].filter(Boolean))
  const choices = [...ids].map((id) => ({
    value: id,
    label: id === viewContext.sessionId ? MESSAGES.thisSession : (sessions[id]?.displayTitle ?? id),
  }))
  return <Select {...props} field={{ ...props.field, choices }} />
}
