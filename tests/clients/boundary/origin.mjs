// An HTTP/2 and HTTP/1.1 origin behind a TCP relay that can delay or drop packets. Prints the relay's port.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { constants, createSecureServer } from 'node:http2';
import { connect, createServer } from 'node:net';

const { delayMs = 0, ...options } = JSON.parse(process.argv[2]);
const credentials = { key: readFileSync('origin.key'), cert: readFileSync('origin.pem') };
const server = createSecureServer({ ...credentials, allowHTTP1: true, maxSessionMemory: 1000, ...options });
const chunk = Buffer.alloc(64 * 1024, ' ');
const counts = { connections: 0, droppedConnections: 0, pings: 0, refusals: 0, sentBytes: 0 };

server.on('session', (session) => session.on('ping', () => counts.pings++));
server.on('request', async (request, response) => {
  switch (request.url) {
    case '/open':
      return response.write('open');
    case '/huge':
      response.setHeader('content-length', 2 ** 40);
      while (!response.destroyed) {
        await new Promise((resolve) => response.write(chunk, resolve));
        counts.sentBytes += chunk.length;
      }
      return;
    case '/refuse-once':
      if (counts.refusals++ === 0) return request.stream.close(constants.NGHTTP2_REFUSED_STREAM);
      break;
    case '/reset':
      counts.refusals++;
      return request.stream.close(constants.NGHTTP2_INTERNAL_ERROR);
    case '/slow':
      await new Promise((resolve) => setTimeout(resolve, 18_000));
  }
  let bodyLength = 0;
  for await (const data of request) bodyLength += data.length;
  const window = request.stream?.session.remoteSettings.initialWindowSize;
  const isResumed = request.socket.isSessionReused();
  const body = JSON.stringify({ ...counts, version: request.httpVersion, bodyLength, window, isResumed });
  response.writeHead(200, { 'content-length': body.length }).end(body);
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const relay = createServer({ noDelay: true }, (client) => {
  const number = ++counts.connections;
  const origin = connect({ port: server.address().port, host: '127.0.0.1', noDelay: true });
  for (const [source, target] of [[client, origin], [origin, client]]) {
    source.on('data', (data) => number > counts.droppedConnections && setTimeout(() => target.write(data), delayMs));
    source.on('error', () => {}).on('close', () => setTimeout(() => target.destroy(), delayMs));
  }
});
// A connection to the control port silences every connection that is open.
const control = createServer((socket) => {
  counts.droppedConnections = counts.connections;
  socket.end();
});
await Promise.all([relay, control].map((listener) => once(listener.listen(0, '127.0.0.1'), 'listening')));
console.log(relay.address().port, control.address().port);
