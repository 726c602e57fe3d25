"""An MCP server on the official Python SDK. Usage: server.py json|sse TOKEN. Prints its port."""

import secrets
import socket
import sys
import time

import uvicorn
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken
from mcp.types import ToolAnnotations

mode, static_token = sys.argv[1:]
listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]
origin = f"http://127.0.0.1:{port}"


class Provider:
    """Accepts `static_token` and refreshed tokens, so that a login succeeds only if refresh works too."""

    def __init__(self):
        self.records = {static_token: AccessToken(token=static_token, client_id="static", scopes=["issues"])}

    async def get_client(self, client_id):
        return self.records.get(client_id)

    async def register_client(self, client_info):
        self.records[client_info.client_id] = client_info

    async def authorize(self, client, params):
        fields = params.model_dump(exclude={"state"})
        self.records["code"] = AuthorizationCode(
            code="code", client_id=client.client_id, expires_at=time.time() + 600, **fields
        )
        return construct_redirect_uri(str(params.redirect_uri), code="code", state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.records.pop(authorization_code, None)

    load_refresh_token = load_authorization_code

    async def exchange_authorization_code(self, client, authorization_code):
        token = secrets.token_hex()
        self.records[token] = RefreshToken(token=token, client_id=client.client_id, scopes=["issues"])
        return OAuthToken(access_token=secrets.token_hex(), refresh_token=token, expires_in=3600)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        tokens = await self.exchange_authorization_code(client, None)
        self.records[tokens.access_token] = self.records[static_token]
        return tokens

    async def load_access_token(self, token):
        return self.records.get(token)


settings = AuthSettings(
    issuer_url=origin,
    resource_server_url=f"{origin}/mcp",
    required_scopes=["issues"],
    validate_token_resource=False,
    client_registration_options=ClientRegistrationOptions(enabled=True),
)
server = MCPServer("tracker", auth=settings, auth_server_provider=Provider(), log_level="ERROR")
titles = []


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def list_issues() -> str:
    return f"issues: {','.join(titles)}"


@server.tool()
def create_issue(team: str, title: str) -> str:
    titles.append(title)
    return f"created {title}"


@server.tool()
def delete_issues() -> str:
    titles.clear()
    return "deleted"


@server.resource("docs://guide")
def read_guide() -> str:
    return "the guide"


print(port, flush=True)
app = server.streamable_http_app(json_response=mode == "json")
uvicorn.Server(uvicorn.Config(app, log_level="error")).run(sockets=[listener])
