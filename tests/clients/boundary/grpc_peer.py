"""A gRPC server that echoes its caller's credential, and a client that calls it in each way."""

import os
import queue
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc


def get_authorization(context):
    return dict(context.invocation_metadata())["authorization"]


def echo_credential(request, context):
    if request == b"compressed":
        context.set_compression(grpc.Compression.Gzip)
    context.set_trailing_metadata([("x-echo", get_authorization(context))])
    return b"." * 1000 + get_authorization(context).encode()


def fail_call(request, context):
    context.abort(grpc.StatusCode.NOT_FOUND, get_authorization(context))


def run_server():
    handlers = {
        "Unary": grpc.unary_unary_rpc_method_handler(echo_credential),
        "Fail": grpc.unary_unary_rpc_method_handler(fail_call),
        "Download": grpc.unary_stream_rpc_method_handler(lambda request, _: (request * n for n in (0, 1, 500_000))),
        "Upload": grpc.stream_unary_rpc_method_handler(lambda requests, _: b"%d" % sum(map(len, requests))),
        "Duplex": grpc.stream_stream_rpc_method_handler(lambda requests, _: requests),
    }
    server = grpc.server(ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler("test.Echo", handlers)])
    credentials = grpc.ssl_server_credentials([(Path("server.key").read_bytes(), Path("server.pem").read_bytes())])
    port = server.add_secure_port("127.0.0.1:0", credentials)
    server.start()
    print(port, flush=True)
    server.wait_for_termination()


def run_client():
    channel = grpc.secure_channel("api.example.com:443", grpc.ssl_channel_credentials())
    options = {"metadata": [("authorization", "Bearer " + os.environ["API_KEY"])], "timeout": 60}
    for request in (b"plain", b"compressed"):
        response, call = channel.unary_unary("/test.Echo/Unary").with_call(request, **options)
        print(response[1000:].decode(), dict(call.trailing_metadata())["x-echo"])
    for method in ("Fail", "Denied"):
        error = channel.unary_unary(f"/test.Echo/{method}").future(b"", **options).exception()
        print(error.code().name, error.details() if method == "Fail" else "")
    print([len(message) for message in channel.unary_stream("/test.Echo/Download")(b"ab", **options)])
    print(channel.stream_unary("/test.Echo/Upload")(iter([bytes(1 << 20)] * 6), **options).decode())
    requests = queue.Queue()
    responses = channel.stream_stream("/test.Echo/Duplex")(iter(requests.get, None), **options)
    # Each ends as the secret starts, and the next is sent only once its echo has arrived.
    for request in (b"r", b"real-", b""):
        requests.put(request)
        assert next(responses) == request
    requests.put(None)
    print(list(responses), responses.code().name)


run_server() if sys.argv[1] == "server" else run_client()
