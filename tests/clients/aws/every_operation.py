"""Calls every operation of the given boto3 clients, and prints each one whose denial doesn't name it."""

import collections
import re
import sys

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

SKIPPED = re.compile(
    r"""Head\w+  # The response has no body, and so no message.
    | (Get|Put)Bucket(Lifecycle|Notification) | ListDirectoryBuckets  # On the wire, each is another operation.
    | AssumeRoleWith(SAML|WebIdentity)  # Unsigned.
    | WriteGetObjectResponse | \w+BidirectionalStream  # Not supported.""",
    re.VERBOSE,
)
CLASSES = {"the default for reads": "read", "the default for writes": "write", "it mints or reveals": "secret"}
CONFIG = Config(parameter_validation=False, inject_host_prefix=False, retries={"total_max_attempts": 1})


def build_value(shape):
    if shape.type_name == "structure":
        return {name: build_value(shape.members[name]) for name in shape.required_members}
    if shape.type_name == "list":
        return [build_value(shape.member)]
    if shape.type_name == "string":
        return "example/key" if shape.name == "CopySource" else "example"
    return {"blob": b"{}", "map": {}, "timestamp": 0, "boolean": False}.get(shape.type_name, 1)


counts = collections.Counter()
for client_name in sys.argv[1:]:
    client = boto3.client(client_name, config=CONFIG)
    service = client_name.removesuffix("-runtime")
    for method, name in client.meta.method_to_api_mapping.items():
        if SKIPPED.fullmatch(name):
            continue
        shape = client.meta.service_model.operation_model(name).input_shape
        try:
            message = str(getattr(client, method)(**(build_value(shape) if shape else {})))
        except ClientError as error:
            message = error.response["Error"]["Message"]
        match = re.match(rf"muse refused {service}:{name}(, s3:\w+)?: ({'|'.join(CLASSES)})", message)
        if match:
            counts[CLASSES[match[2]]] += 1
        else:
            print(f"{service}:{name}: {message}")
print(sorted(counts.items()))
