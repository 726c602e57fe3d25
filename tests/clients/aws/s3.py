"""Transfers with boto3, as an agent would write them. Prints a presigned URL."""

import io
import os
import urllib.request

import boto3
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import ClientError

s3 = boto3.client("s3")
payload_modes = set()
s3.meta.events.register("before-send", lambda request, **_: payload_modes.add(request.headers["X-Amz-Content-SHA256"]))


def read_object(key, **options):
    return s3.get_object(Bucket="reports", Key=key, **options)["Body"].read()


KEYS = ["a b", "a+b", "100%", "é/日本語 🙂", "a=b&c?d#e", "(a)!*'~,;:@$"]
for key in KEYS:
    s3.put_object(Bucket="reports", Key=f"keys/{key}", Body=key.encode(), Metadata={"note": "two  spaces"})
    assert read_object(f"keys/{key}") == key.encode()
listed = s3.list_objects_v2(Bucket="reports", Prefix="keys/")["Contents"]
assert sorted(entry["Key"] for entry in listed) == sorted(f"keys/{key}" for key in KEYS)

data = os.urandom(11 << 20)
parts = TransferConfig(multipart_threshold=5 << 20, multipart_chunksize=5 << 20)
s3.upload_fileobj(io.BytesIO(data), "reports", "large", Config=parts)
assert s3.head_object(Bucket="reports", Key="large")["ETag"].endswith('-3"')
assert b"STREAMING-UNSIGNED-PAYLOAD-TRAILER" in payload_modes, payload_modes
downloaded = io.BytesIO()
s3.download_fileobj("reports", "large", downloaded, Config=parts)
assert downloaded.getvalue() == data
assert read_object("large", Range="bytes=6000000-6000009") == data[6000000:6000010]
assert read_object("large", Range="bytes=-7") == data[-7:]
assert read_object("keys/a b", Range="bytes=1-1") == b" "
s3.copy_object(Bucket="reports", Key="copy", CopySource={"Bucket": "reports", "Key": "keys/a+b"})
assert read_object("copy") == b"a+b"

for call in [lambda: s3.put_object(Bucket="other", Key="a"), lambda: s3.delete_object(Bucket="reports", Key="copy")]:
    try:
        raise AssertionError(call())
    except ClientError as error:
        assert "muse refused s3:" in str(error), error

for version in ["s3", "s3v4"]:
    presigner = boto3.client("s3", config=Config(signature_version=version))
    upload_url = presigner.generate_presigned_url("put_object", {"Bucket": "reports", "Key": f"presigned {version}"})
    urllib.request.urlopen(urllib.request.Request(upload_url, b"text", {"Content-Type": "text/plain"}, method="PUT"))
    url = presigner.generate_presigned_url("get_object", {"Bucket": "reports", "Key": f"presigned {version}"})
    assert urllib.request.urlopen(url).read() == b"text"
print(url)
