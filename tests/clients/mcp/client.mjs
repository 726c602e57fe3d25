// An MCP client on the official TypeScript SDK. Usage: client.mjs URL legacy|auto. Calls the tool in each line of stdin.
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, mode] = process.argv.slice(2);
const requestInit = { headers: { Authorization: `Bearer ${process.env.TRACKER_TOKEN}` } };
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
const names = (await client.listTools()).tools.map((tool) => tool.name);
const guide = (await client.readResource({ uri: "docs://guide" })).contents[0].text;
console.log(client.getNegotiatedProtocolVersion(), names.join(), guide);
for await (const line of createInterface({ input: process.stdin })) {
  const [name, toolArguments] = JSON.parse(line);
  const result = await client.callTool({ name, arguments: toolArguments });
  console.log(result.isError ? "error:" : "ok:", JSON.stringify(result.content[0].text));
}
await client.close();
