// Preloaded into the gateway, which would otherwise listen on every interface and may open outbound connections.
import { type AddressInfo, Server, Socket } from 'node:net'

const LOOPBACK = '127.0.0.1'
const listen: (options: object, listening: () => void) => Server = Server.prototype.listen
const connect = Socket.prototype.connect

Server.prototype.listen = function (this: Server) {
  return listen.call(this, { host: LOOPBACK, port: 0 }, () => process.send?.((this.address() as AddressInfo).port))
}

Socket.prototype.connect = function (this: Socket, ...args: unknown[]) {
  const [{ host }] = args.flat() as [{ host?: string }]
  if (host !== LOOPBACK) throw new Error(`the gateway tried to reach ${host}`)
  return Reflect.apply(connect, this, args)
}
