import { defineMessages } from '@dsh-belay/core-engine/api'

export const createScopeMessage = defineMessages({
  'scope.summary': { en: 'scope: {scope}', zh: '授权范围：{scope}' },
  'scope.invalid-glob': { en: '"{glob}" is not a valid glob: {error}', zh: '“{glob}”不是有效的通配模式：{error}' },
  'scope.invalid-resource': {
    en: '"{resource}" is not a valid resource kind. Expected one of: {kinds}',
    zh: '“{resource}”不是有效的资源类型。可选值：{kinds}',
  },
})
