import { NOTIFICATION_EVENTS } from '../model/notification.ts'
import * as z from './zod.ts'

const FORMATS_WITH_SECRET = ['json', 'feishu', 'dingtalk', 'ntfy']

const isHttpUrl = (text: string) => /^https?:$/.test(URL.parse(text)?.protocol ?? '')

export const targetSchema = z
  .strictObject({
    url: z
      .string('expected a URL; if it comes from `process.env`, set that variable')
      .trim()
      .refine(isHttpUrl, 'expected an http or https URL'),
    format: z.enum(['json', 'slack', 'discord', 'feishu', 'dingtalk', 'wecom', 'ntfy']).default('json'),
    events: z.array(z.enum(NOTIFICATION_EVENTS)).min(1, 'expected at least one event; omit it for all').optional(),
    secret: z.string().trim().min(1).optional(),
  })
  .refine(({ format, secret }) => secret === undefined || FORMATS_WITH_SECRET.includes(format), {
    path: ['secret'],
    message: `only these formats use a secret: ${FORMATS_WITH_SECRET.join(', ')}`,
  })

export type NotificationTarget = z.output<typeof targetSchema>

export const notifySchema = z
  .array(targetSchema)
  .nullish()
  .transform((targets) => targets ?? [])
