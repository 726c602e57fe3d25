// An MCP server on the official TypeScript SDK. Usage: server.mjs json|sse TOKEN. Prints its port.
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const [responseMode, token] = process.argv.slice(2);
const titles = [];
const buildResult = (text) => ({ content: [{ type: "text", text }] });

function createTracker() {
  const server = new McpServer({ name: "tracker", version: "1" });
  server.registerTool("list_issues", { annotations: { readOnlyHint: true } }, () => buildResult(`issues: ${titles}`));
  const inputSchema = z.object({ team: z.string().meta({ "x-mcp-header": "Team" }), title: z.string() });
  server.registerTool("create_issue", { inputSchema }, ({ title }) => {
    titles.push(title);
    return buildResult(`created ${title}`);
  });
  server.registerTool("delete_issues", {}, () => buildResult(`deleted ${titles.splice(0)}`));
  server.registerResource("guide", "docs://guide", {}, (uri) => ({ contents: [{ uri: uri.href, text: "the guide" }] }));
  return server;
}

const handleRequest = toNodeHandler(createMcpHandler(createTracker, { responseMode }));
const listener = createServer((request, response) =>
  request.headers.authorization === `Bearer ${token}` ? handleRequest(request, response) : response.writeHead(401).end(),
);
listener.listen(0, "127.0.0.1", () => console.log(String(listener.address().port)));
