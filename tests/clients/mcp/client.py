"""An MCP client on the official Python SDK. Usage: client.py URL legacy|auto. Calls the tool in each line of stdin."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def run_client(url, mode):
    http_client = httpx2.AsyncClient(headers={"Authorization": f"Bearer {os.environ['TRACKER_TOKEN']}"}, timeout=120)
    async with Client(streamable_http_client(url, http_client=http_client), mode=mode) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        guide = (await client.read_resource("docs://guide")).contents[0].text
        print(client.protocol_version, ",".join(names), guide, flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            result = await client.call_tool(*json.loads(line))
            print("error:" if result.is_error else "ok:", json.dumps(result.content[0].text), flush=True)


asyncio.run(run_client(*sys.argv[1:]))
