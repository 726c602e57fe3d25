"""Sends every operation of a vendor's SDK, and prints those whose fate goes against what the SDK calls them."""

import ast
import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import requests


def package(name):
    return Path(find_spec(name).origin).parent


def calls(files, callee):
    """Each call of a method whose name matches `callee`, with the function that makes it."""
    for file in files:
        for function in ast.walk(ast.parse(file.read_text())):
            if isinstance(function, ast.FunctionDef):
                for call in ast.walk(function):
                    if isinstance(call, ast.Call) and re.fullmatch(callee, getattr(call.func, "attr", "")):
                        yield function, call


def slack():
    reading = "Get|List|Retriev|Fetch|Look|Search|Find|Return|Check|Validate|Read"
    for function, call in calls([package("slack_sdk") / "web/client.py"], "api_call"):
        # By GET, which a classifier that went by the verb would let through.
        yield "GET", f"https://slack.com/api/{call.args[0].value}", re.match(reading, ast.get_docstring(function))


def generated(name, base):
    files = (package(name) / "resources").rglob("*.py")
    for function, call in calls(files, "_(get|get_api_list|post|put|patch|delete)"):
        path = call.args[0].args[0] if isinstance(call.args[0], ast.Call) else call.args[0]
        named = [keyword.value.value for keyword in call.keywords if keyword.arg == "method"]
        method = (named or call.func.attr.split("_")[1:])[0].upper()
        if isinstance(path, ast.Constant):
            yield method, base + path.value.split("?")[0], method == "GET" or re.match("list|retrieve", function.name)


def google():
    def methods(resource):
        yield from resource.get("methods", {}).values()
        for inner in resource.get("resources", {}).values():
            yield from methods(inner)

    for api in "gmail.v1", "drive.v2", "drive.v3", "calendar.v3", "docs.v1", "sheets.v4", "chat.v1":
        document = json.loads((package("googleapiclient") / f"discovery_cache/documents/{api}.json").read_text())
        for method in methods(document):
            url = document["rootUrl"] + document["servicePath"] + method.get("flatPath", method["path"])
            reading = "get|batchGet|list|instances|search|find|query|export|download|generateIds"
            yield method["httpMethod"], url, re.match(reading, method["id"].split(".")[-1])


operations = {
    "slack": slack(),
    "google": google(),
    "anthropic": generated("anthropic", "https://api.anthropic.com"),
    "openai": generated("openai", "https://api.openai.com/v1"),
}[sys.argv[1]]
reads = {(method, re.sub("{.*?}", "1", url)): bool(reads) for method, url, reads in operations}
assert len(reads) > 250, len(reads)
session = requests.Session()
for (method, url), is_read in sorted(reads.items()):
    status = session.request(method, url).status_code
    if status != (200 if is_read else 403):
        print(status, method, url.split("/", 4)[4])
