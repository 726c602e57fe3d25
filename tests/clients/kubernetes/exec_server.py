"""An API server with one pod, whose exec stream returns its input in upper case. Prints its port."""

import json
import ssl

from websockets.sync.server import serve

POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "default"}}
RESPONSES = {
    "/api": {"versions": ["v1"]},
    "/apis": {"groups": []},
    "/api/v1": {"groupVersion": "v1", "resources": [{"name": "pods", "kind": "Pod", "namespaced": True}]},
    "/api/v1/namespaces/default/pods/web": POD | {"spec": {"containers": [{"name": "app"}]}},
}
STDOUT_CHANNEL, STATUS_CHANNEL = b"\x01", b"\x03"


def respond_with_json(connection, request):
    body = RESPONSES.get(request.path.split("?")[0])
    if body is None:
        return None
    response = connection.respond(200, json.dumps(body))
    del response.headers["Content-Type"]
    response.headers["Content-Type"] = "application/json"
    return response


def handle_exec(connection):
    connection.send(STDOUT_CHANNEL + connection.recv()[1:].upper())
    connection.recv()  # The end of standard input.
    connection.send(STDOUT_CHANNEL + connection.request.headers["Authorization"].encode())
    connection.send(STATUS_CHANNEL + b'{"status":"Success"}')


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.crt", "server.key")
with serve(
    handle_exec, "127.0.0.1", 0, ssl=context, process_request=respond_with_json, subprotocols=["v5.channel.k8s.io"]
) as server:
    print(server.socket.getsockname()[1], flush=True)
    server.serve_forever()
