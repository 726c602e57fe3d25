"""Writes operations.tsv from the AWS service models in botocore (Apache-2.0, Amazon Web Services).

Usage: pip install botocore, then `python3 src/catalog/aws/generate.py`. It makes no network request.

The models give each operation's name, wire format, hosts, `readonly` trait and output members. The verbs, member
patterns and exceptions below are model-labelled: a language model chose them from the names and descriptions.
"""

import importlib
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# s3control shares S3's signing name on per-account hosts. The hosts of execute-api run customers' code.
EXCLUDED_MODELS = {"s3control", "apigatewaymanagementapi", "connectparticipant", "docdb", "neptune"}
# Where the IAM prefix that people know differs from the signing name.
SERVICE_NAMES = {
    "monitoring": "cloudwatch",
    "tagging": "tag",
    "awsssoportal": "sso",
    "AWSMarketplaceMetering": "metering",
}
PROTOCOL_NAMES = {"smithy-rpc-v2-cbor": "cbor"}
# S3's rule set composes its hosts from the bucket's name. `*` stands for that name.
S3_ENDPOINTS = ["s3.{region}", "s3", "s3-{region}", "s3.dualstack.{region}", "s3-fips.{region}"]
S3_BUCKET_ENDPOINTS = [*S3_ENDPOINTS, "s3-fips.dualstack.{region}", "s3-accelerate", "s3-accelerate.dualstack"]
HOST_VARIABLES = {
    "{Region}": "{region}",
    "{PartitionResult#implicitGlobalRegion}": "{region}",
    "{PartitionResult#dnsSuffix}": "amazonaws.com",
    "{PartitionResult#dualStackDnsSuffix}": "api.aws",
}

READ_VERBS = re.compile(r"(Admin|Batch)?(Get|List|Describe|Head|Query|Scan|Search|Lookup)(?![a-z])")
# Some models give these the `readonly` trait.
ACTING_VERBS = re.compile(r"(Start|Stop|Execute|Export)")
READS = re.compile(
    r"""s3:SelectObjectContent | sts:DecodeAuthorizationMessage | dynamodb:TransactGetItems | iam:Simulate\w+Policy
    | logs:(FilterLogEvents|StartQuery|StartLiveTail|TestMetricFilter|TestTransformer)
    | cloudformation:(ValidateTemplate|EstimateTemplateCost) | ecr:BatchCheckLayerAvailability
    | bedrock:(InvokeModel|InvokeModelWithResponseStream|Converse|ConverseStream|CountTokens|ApplyGuardrail)""",
    re.VERBOSE,
)
WRITES = re.compile(r"cognito-identity:GetId | cognito-idp:GetUserAttributeVerificationCode", re.VERBOSE)

# Output members that hold a credential, a URL that works without one, or settings in which people keep secrets.
SECRET_MEMBERS = re.compile(
    r""".*(password|passphrase|passworddata|privatekey|privatekeypem|privatekeyplaintext|presharedkey|credentials?)
    | .*secret(key|accesskey|string|binary|value|code|token)? | secrettoauthenticate\w+ | .*(api|auth|stream|access)key
    | (.*(access|auth|authorization|bearer|refresh|session|security|identity|activation|registration|join|task)
        |id|jwt|hec|issued|grafana|playergateway)?token(value|string)?
    | .*(presigned\w*|signed|signedbi|signedredirect|embed|login|signin|authorized|streaming)ur[li]
    | plaintext | keymaterial | base32stringseed | activationcode | authorizationcode | userdata
    | environmentvariables? | runtimeenvironment(variables|secrets)""",
    re.VERBOSE | re.IGNORECASE,
)
# Members whose values the service masks or omits, or that only name a secret.
HARMLESS_MEMBERS = re.compile(
    r"""PendingModifiedValues | .*(Certificate|ServiceAccount|CdnIdentifier)Secret | [aA]uthorizerCredentials
    | CredentialsParameter | SqlServerCredentials | PlainText""",
    re.VERBOSE,
)
SECRETS = re.compile(
    r"""sts:(AssumeR\w+|Get\w*Token) | s3:CreateSession | iam:CreateDelegationRequest
    | apigateway:(CreateApiKey|UpdateApiKey|(Create|Get)UsagePlanKeys?) | appsync:(Create|Update|List)ApiKeys?
    | ec2:(DescribeInstanceAttribute|(Create|Describe|Modify)VpnConnections?|GetVpnConnectionDeviceSampleConfiguration)
    | ecs:(DescribeTaskDefinition|DescribeTasks|ExecuteCommand) | batch:Describe(JobDefinitions|Jobs)
    | codebuild:BatchGet(Projects|Builds|BuildBatches) | elasticbeanstalk:DescribeConfigurationSettings
    | glue:GetConnections? | ecr:GetDownloadUrlForLayer | kms:DeriveSharedSecret | ssm:(Start|Resume)Session
    | lightsail:(DownloadDefaultKeyPair|CreateKeyPair|GetContainerServiceDeployments|GetContainerServices)
    | codepipeline:(GetJobDetails|GetThirdPartyJobDetails|ListWebhooks) | cognito-identity:GetOpenIdToken\w*
    | [\w-]+:Get\w*(?<!Queue)(Url|URL) | acm:Get\w+Credentials | amplifybackend:GetToken | geo:(Create|Describe)Key
    | ivs:(BatchGet|Get|Create)StreamKey | ivs:CreateChannel | route53globalresolver:(Create|Get)AccessToken""",
    re.VERBOSE,
)
# These reveal a secret only when the request sets this field.
CONDITIONAL_SECRETS = {
    "ssm:GetParameter": "WithDecryption",
    "ssm:GetParameters": "WithDecryption",
    "ssm:GetParametersByPath": "WithDecryption",
    "ssm:GetParameterHistory": "WithDecryption",
    "apigateway:GetApiKey": "includeValue",
    "apigateway:GetApiKeys": "includeValues",
}
NOT_SECRETS = re.compile(
    r"""secretsmanager:GetRandomPassword | logs:ListAnomalies | iam:ListVirtualMFADevices | appmesh:\w+
    | apigateway:(Get|Put|Update)(Integration|Method|Resources?) | entityresolution:\w+""",
    re.VERBOSE,
)

# A rule that names the IAM action on the left also matches the operations on the right.
IAM_ACTIONS = {
    "s3:PutObject": "CopyObject CreateMultipartUpload UploadPart UploadPartCopy CompleteMultipartUpload"
    " AbortMultipartUpload",
    "s3:GetObject": "HeadObject GetObjectAttributes GetObjectTorrent GetPart SelectObjectContent",
    "s3:DeleteObject": "DeleteObjects",
    "s3:ListBucket": "ListObjects ListObjectsV2 HeadBucket",
    "s3:ListAllMyBuckets": "ListBuckets",
    "sqs:SendMessage": "SendMessageBatch",
    "sqs:DeleteMessage": "DeleteMessageBatch",
    "sqs:ChangeMessageVisibility": "ChangeMessageVisibilityBatch",
    "sns:Publish": "PublishBatch",
    "lambda:InvokeFunction": "Invoke InvokeAsync InvokeWithResponseStream",
    "bedrock:InvokeModel": "Converse ConverseStream InvokeModelWithResponseStream",
}
IAM_ACTION_BY_OPERATION = {
    f"{action.split(':')[0]}:{operation}": action
    for action, operations in IAM_ACTIONS.items()
    for operation in operations.split()
}
# Each has the same method and URI as a newer or more general operation.
DUPLICATE_OPERATIONS = re.compile(r"s3:((Get|Put)Bucket(Lifecycle|Notification)|ListDirectoryBuckets)")


def list_secret_members(shapes: Json, name: str, visited: set[str]) -> Iterator[str]:
    """Yields the members at any depth of the shape `name` that hold a secret."""
    if name in visited:
        return
    visited.add(name)
    shape = shapes[name]
    for member_name, member in shape.get("members", {}).items():
        if HARMLESS_MEMBERS.fullmatch(member_name):
            continue
        target = shapes[member["shape"]]
        is_value = target["type"] in ("string", "blob", "map") and "enum" not in target
        is_environment = target["type"] == "map" and member_name.lower() in ("environment", "envvars")
        is_lambda_environment = member_name == "Variables" and target.get("sensitive", False)
        if is_value and (SECRET_MEMBERS.fullmatch(member_name) or is_environment or is_lambda_environment):
            yield member_name
        yield from list_secret_members(shapes, member["shape"], visited)
    for key in ("member", "value"):
        if key in shape:
            yield from list_secret_members(shapes, shape[key]["shape"], visited)


def classify_operation(label: str, operation: Json, shapes: Json) -> str:
    """Returns `read`, `write`, `secret` or `secret:FIELD` for the operation `label`, which is `SERVICE:Action`."""
    if label in CONDITIONAL_SECRETS:
        return f"secret:{CONDITIONAL_SECRETS[label]}"
    has_secret = "output" in operation and any(list_secret_members(shapes, operation["output"]["shape"], set()))
    if SECRETS.fullmatch(label) or (has_secret and not NOT_SECRETS.fullmatch(label)):
        return "secret"
    name = operation["name"]
    is_read_only = operation.get("readonly", False) and not ACTING_VERBS.match(name)
    is_read = is_read_only or READ_VERBS.match(name) or READS.fullmatch(label)
    is_write = WRITES.fullmatch(label) or operation["http"]["method"] in ("PUT", "PATCH", "DELETE")
    return "read" if is_read and not is_write else "write"


def list_rest_columns(service: str, operation: Json, shapes: Json) -> list[str]:
    """Returns the method, the path template, the required query keys and `:headers`, and the optional query keys."""
    path, _, query = operation["http"]["requestUri"].partition("?")
    required, optional = [key for key in query.split("&") if key], []
    shape = shapes[operation["input"]["shape"]] if "input" in operation else {}
    for name, member in shape.get("members", {}).items():
        location, key = member.get("location"), member.get("locationName", name)
        is_required = name in shape.get("required", []) and service == "s3"
        if location == "header" and is_required:
            required.append(f":{key.lower()}")
        elif location == "querystring" and is_required:
            required.append(key)
        elif location == "querystring" and (service == "s3" or key.lower() in ("action", "operation")):
            optional.append(key)
    return [operation["http"]["method"], path, " ".join(required), " ".join(optional)]


def list_urls(node: object) -> Iterator[str]:
    """Yields every URL template of an endpoint rule set."""
    if isinstance(node, dict):
        if isinstance(url := node.get("url"), str):
            yield url
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from list_urls(child)


def list_hosts(model: Json, rule_set: Json, endpoints: Json) -> list[str]:
    """Returns the host patterns of one model in the commercial and GovCloud partitions. The first is the default."""
    prefix = model["metadata"]["endpointPrefix"]
    if prefix == "s3":
        return [f"{name}.amazonaws.com" for name in S3_ENDPOINTS + [f"*.{name}" for name in S3_BUCKET_ENDPOINTS]]
    hosts = set()
    for url in list_urls(rule_set):
        for variable, value in HOST_VARIABLES.items():
            url = url.replace(variable, value)
        host = re.sub(r"\.[a-z]{2}(-[a-z]+)+-\d+\.", ".{region}.", url.removeprefix("https://"))
        if re.fullmatch(r"[a-z0-9.-]+(\.\{region\})?\.(amazonaws\.com|api\.aws)", host):
            hosts.add(host)
    operation_prefixes = {each.get("endpoint", {}).get("hostPrefix", "") for each in model["operations"].values()}
    prefixed = {start + host for start in operation_prefixes if "{" not in start for host in hosts}
    is_global = endpoints.get(prefix, {}).get("isRegionalized") is False

    def rank_host(host: str) -> tuple[bool, bool, bool, int, str]:
        return host not in hosts, host.endswith(".aws"), ("{region}" in host) == is_global, len(host), host

    return sorted(hosts | prefixed, key=rank_host)


def list_api_rows(service: str, signing_name: str, model: Json, hosts: list[str]) -> Iterator[list[str]]:
    metadata, shapes = model["metadata"], model["shapes"]
    protocols = [PROTOCOL_NAMES.get(name, name) for name in metadata.get("protocols", [metadata["protocol"]])]
    yield ["@", signing_name, " ".join(protocols), " ".join(hosts)]
    for name, operation in sorted(model["operations"].items()):
        label, operation = f"{service}:{name}", {**operation, "name": name}
        if not DUPLICATE_OPERATIONS.fullmatch(label):
            row = [name, classify_operation(label, operation, shapes), IAM_ACTION_BY_OPERATION.get(label, "")]
            yield row + (list_rest_columns(service, operation, shapes) if protocols[0].startswith("rest") else [])


def main() -> None:
    # Imported by name, because botocore has no type annotations.
    version = importlib.import_module("botocore").__version__
    loader = importlib.import_module("botocore.loaders").Loader()
    endpoints = loader.load_data("endpoints")["partitions"][0]["services"]
    sections: defaultdict[str, list[list[str]]] = defaultdict(list)
    for name in sorted(set(loader.list_available_services("service-2")) - EXCLUDED_MODELS):
        model = loader.load_service_model(name, "service-2")
        signing_name = model["metadata"].get("signingName", model["metadata"]["endpointPrefix"])
        service = SERVICE_NAMES.get(signing_name, signing_name.lower())
        hosts = list_hosts(model, loader.load_service_model(name, "endpoint-rule-set-1"), endpoints)
        if hosts and model["metadata"].get("signatureVersion") in ("v4", "s3", "s3v4"):
            rows = list(list_api_rows(service, signing_name, model, hosts))
            # The first API has the service's default host.
            sections[service] = rows + sections[service] if name == service else sections[service] + rows
    lines = [
        f"# Generated by generate.py from the service models in botocore {version} (Apache-2.0, Amazon Web Services).",
        "# The classes are derived by model-labelled rules. Rows: `=` service; `@` signing name, protocols, hosts;",
        "# operation, class, IAM action, method, path, required query keys and `:headers`, optional query keys.",
    ]
    for service, rows in sorted(sections.items()):
        lines.extend("\t".join(row).rstrip("\t") for row in [["=", service], *rows])
    Path(__file__).with_name("operations.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
