// Transfers with the JavaScript SDK, as an agent would write them.
const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const { Readable } = require("node:stream");
const { GetObjectCommand, PutObjectCommand, S3 } = require("@aws-sdk/client-s3");
const { Upload } = require("@aws-sdk/lib-storage");
const { getSignedUrl } = require("@aws-sdk/s3-request-presigner");

const client = new S3({ forcePathStyle: true });
const Bucket = "reports";

async function readObject(Key, Range) {
  const { Body } = await client.getObject({ Bucket, Key, Range });
  return Buffer.from(await Body.transformToByteArray());
}

async function main() {
  for (const Key of ["a b", "a+b", "é/日本語 🙂", "(a)!*'~"]) {
    await client.putObject({ Bucket, Key, Body: Key });
    assert.equal(String(await readObject(Key)), Key);
  }
  const data = randomBytes(11 << 20);
  const Body = Readable.from([data.subarray(0, 1 << 20), data.subarray(1 << 20)]);
  // A stream is sent as aws-chunked, with a trailing checksum.
  const streamed = await client.putObject({ Bucket, Key: "streamed", Body, ContentLength: data.length });
  assert.ok(streamed.ChecksumCRC32);
  const { ETag } = await new Upload({ client, params: { Bucket, Key: "large", Body: data } }).done();
  assert.match(ETag, /-3"$/);
  for (const Key of ["streamed", "large"]) assert.ok(data.equals(await readObject(Key)));
  assert.deepEqual(await readObject("large", "bytes=10-19"), data.subarray(10, 20));
  await assert.rejects(client.deleteObject({ Bucket, Key: "large" }), /muse refused s3:DeleteObject/);

  const location = { Bucket, Key: "presigned" };
  await fetch(await getSignedUrl(client, new PutObjectCommand(location)), { method: "PUT", body: "text" });
  const response = await fetch(await getSignedUrl(client, new GetObjectCommand(location)));
  assert.equal(await response.text(), "text");
}

main();
