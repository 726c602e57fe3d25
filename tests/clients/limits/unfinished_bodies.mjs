// Starts 200 GraphQL POSTs of 4 MiB and withholds their last byte. Prints the status of a small and of a medium POST,
// then finishes the uploads and prints how many succeeded. Exits at the end of stdin.
import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import tls from "node:tls";

const [protocol, connectionCount] = [process.argv[2], Number(process.argv[3])];
const host = "api.example.com";
const proxy = new URL(process.env.HTTPS_PROXY);
const headers = { "content-type": "application/json", authorization: `Bearer ${process.env.API_KEY}` };

async function openTunnel() {
  const login = { "proxy-authorization": `Basic ${btoa(`${proxy.username}:${proxy.password}`)}` };
  const options = { host: proxy.hostname, port: proxy.port, method: "CONNECT", path: `${host}:443`, headers: login };
  const [, socket] = await once(http.request({ ...options, agent: new http.Agent() }).end(), "connect");
  const tunnel = tls.connect({ socket, servername: host, ALPNProtocols: [protocol] });
  await once(tunnel, "secureConnect");
  const sessionOptions = { createConnection: () => tunnel, maxSessionMemory: 4096 };
  return protocol === "h2" ? http2.connect(`https://${host}`, sessionOptions) : tunnel;
}

// Resolves, once all but the last byte is written, to a function that finishes the request and returns its status.
async function startPost(connection, body) {
  const allHeaders = { ...headers, host, "content-length": body.length };
  const request =
    protocol === "h2"
      ? connection.request({ ":method": "POST", ":path": "/graphql", ...allHeaders })
      : https.request({ host, method: "POST", path: "/graphql", headers: allHeaders, createConnection: () => connection });
  const response = once(request, "response");
  await new Promise((resolve) => request.write(body.subarray(0, -1), resolve));
  return async () => {
    request.end(body.subarray(-1));
    const [head] = await response;
    return head.statusCode ?? head[":status"];
  };
}

const createBody = (length) => Buffer.from(`{"query":"{a}","extensions":{"padding":"`.padEnd(length - 3, "a") + `"}}`);
const largeBody = createBody(4 << 20);
const connections = await Promise.all(Array.from({ length: connectionCount }, openTunnel));
const uploads = await Promise.all(
  Array.from({ length: 200 }, (_, index) => startPost(connections[index % connectionCount], largeBody)),
);
for (const length of [100, 1 << 20]) {
  const finishPost = await startPost(await openTunnel(), createBody(length));
  console.log(await finishPost());
}
const statuses = await Promise.all(uploads.map((finishPost) => finishPost()));
console.log(statuses.filter((status) => status === 200).length);
await once(process.stdin.resume(), "end");
process.exit();
