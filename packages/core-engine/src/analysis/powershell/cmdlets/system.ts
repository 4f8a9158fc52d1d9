import { analyzeSqlArguments } from '../../programs/databases.ts'
import { emitRemoteDeletion } from '../../programs/network.ts'
import { emitSignalByName, emitSignalToProcess } from '../../programs/processes.ts'
import { emitPublish, emitSecret, formatResourceName } from '../../programs/subcommands.ts'
import { getTaint, mergeTaint } from '../../values.ts'
import type { CmdletDefinition, CmdletInvocation, CmdletTable } from '../cmdlet.ts'
import { getExactText, joinItems, NULL_VALUE, type PowerShellValue, toPowerShellValue } from '../values.ts'

function readRequestBody(cmdlet: CmdletInvocation, fileParameter: string) {
  const inline = getTaint([...(cmdlet.get('body') ?? NULL_VALUE), ...(cmdlet.input ?? NULL_VALUE)])
  return cmdlet
    .resolveFilePaths(cmdlet.get(fileParameter) ?? NULL_VALUE)
    .reduce((body, [call, path]) => mergeTaint(body, call.readPath(path)), inline)
}

function analyzeWebRequest(cmdlet: CmdletInvocation): PowerShellValue {
  const { call } = cmdlet
  const url = joinItems(cmdlet.get('uri') ?? NULL_VALUE).text
  const method = getExactText(cmdlet.get('method'))?.toUpperCase() ?? 'GET'
  if (cmdlet.has('body') || cmdlet.has('infile') || cmdlet.input) {
    const body = { ...readRequestBody(cmdlet, 'infile'), template: joinItems(cmdlet.get('body') ?? NULL_VALUE).text }
    call.emitSend('request', url, body)
    emitRemoteDeletion(call, { url, method, body: [body] })
  } else call.runProgram(['curl', '-X', method, url])
  for (const [, file] of cmdlet.resolveFilePaths(cmdlet.get('outfile') ?? NULL_VALUE))
    call.writePath(file, 'replace', { downloaded: true })
  return toPowerShellValue({ downloaded: true }, call.program)
}

const getTargetName = (cmdlet: CmdletInvocation) =>
  joinItems(cmdlet.get('name') ?? cmdlet.input ?? NULL_VALUE, ', ').text

function defineServiceCmdlet(operation: 'start' | 'stop' | 'restart'): CmdletDefinition {
  return {
    parameters: 'name|displayname|inputobject@',
    run: (cmdlet) =>
      void cmdlet.call.emitEffect({ kind: 'service', operation, name: getTargetName(cmdlet) || 'the computer' }),
  }
}

/** Cmdlets for the network, services, processes, disks and credentials. */
export const SYSTEM_CMDLETS: CmdletTable = {
  'invoke-webrequest iwr invoke-restmethod irm curl wget': {
    parameters:
      'uri@ method= body|form= infile= outfile= headers= contenttype= timeoutsec= useragent= proxy= usebasicparsing',
    run: analyzeWebRequest,
  },
  'send-mailmessage': {
    parameters: 'to@ subject@ body@ from= attachments= smtpserver=',
    run: (cmdlet) =>
      void cmdlet.call.emitSend(
        'message',
        joinItems(cmdlet.get('to') ?? NULL_VALUE, ', ').text,
        readRequestBody(cmdlet, 'attachments'),
      ),
  },
  'start-service sasv': defineServiceCmdlet('start'),
  'stop-service spsv suspend-service stop-computer': defineServiceCmdlet('stop'),
  'restart-service restart-computer': defineServiceCmdlet('restart'),
  'stop-process spps kill': {
    parameters: 'id|inputobject@ name|processname= force',
    run(cmdlet) {
      for (const { text } of cmdlet.get('name') ?? []) emitSignalByName(cmdlet.call, text)
      for (const id of cmdlet.get('id') ?? cmdlet.input ?? []) emitSignalToProcess(cmdlet.call, id)
      return undefined
    },
  },
  'format-volume clear-disk initialize-disk remove-partition reset-physicaldisk': {
    parameters: '',
    run: ({ call }) => void call.emitEffect({ kind: 'device', device: formatResourceName(call) }),
  },
  'get-secret get-azkeyvaultsecret get-azaccesstoken get-azstorageaccountkey get-secsecretvalue get-storedcredential': {
    parameters: '',
    run({ call }) {
      emitSecret({ call })
      return toPowerShellValue(call.stdout ?? {}, call.program)
    },
  },
  'publish-module publish-script publish-psresource': { parameters: '', run: ({ call }) => void emitPublish({ call }) },
  'invoke-sqlcmd invoke-dbaquery invoke-sqlitequery': {
    parameters: '',
    run({ call }) {
      analyzeSqlArguments({ call })
      return toPowerShellValue({}, call.program)
    },
  },
}
