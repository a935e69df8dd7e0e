// Settings, and replies that the real server in tests/edge does not give. Nothing here opens a connection.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { inspect } from "node:util";
import { s3Store } from "lithify/stores/s3";
import { settingsOf } from "../../dist/stores/s3/settings.js";
import { ANONYMOUS } from "../../dist/stores/s3/signer.js";

const KEYS = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "hush" };
const ENDPOINT = "http://127.0.0.1:9000";

function answering(reply, options = {}) {
  const requests = [];
  const fetch = async (url, init) => reply(requests.push({ url, ...init, headers: new Headers(init.headers) }));
  return { requests, store: s3Store("s3://bucket/t", { endpoint: ENDPOINT, env: KEYS, fetch, ...options }) };
}

const refusal = (status, code, headers, message = "") =>
  new Response(`<Error><Code>${code}</Code><Message>${message}</Message></Error>`, { status, headers });

async function firstRequest(url, env, options) {
  let request;
  const fetch = async (url, init) => {
    request = { url, headers: new Headers(init.headers) };
    return new Response("x");
  };
  await s3Store(url, { env: { ...KEYS, ...env }, fetch, ...options }).get("f");
  return request;
}

test("the bucket's address comes from the options, then the environment", async () => {
  const address = (url, env, options) => {
    const { bucketUrl, region } = settingsOf(url, { env: { ...KEYS, ...env }, ...options });
    return bucketUrl(region);
  };
  assert.equal(address("s3://b/t"), "https://b.s3.us-east-1.amazonaws.com");
  assert.equal(address("s3a://b.c/t", { AWS_DEFAULT_REGION: "eu-west-1" }), "https://s3.eu-west-1.amazonaws.com/b.c");
  assert.equal(address("s3://b", { AWS_REGION: "cn-north-1" }), "https://b.s3.cn-north-1.amazonaws.com.cn");
  const both = { AWS_ENDPOINT_URL: "http://all.test", AWS_ENDPOINT_URL_S3: "http://s3.test/base/" };
  assert.equal(address("s3://b/t", both), "http://s3.test/base/b");
  assert.equal(address("s3://b/t", both, { endpoint: "https://own.test", pathStyle: false }), "https://b.own.test");
  assert.deepEqual(settingsOf("s3://b/a b/100%?/", { env: KEYS }).root, ["a b", "100%?"]);
  assert.equal(await settingsOf("s3://b", { env: { AWS_SKIP_SIGNATURE: "true" } }).signer(), ANONYMOUS);
});

test("the host names the bucket where a vendor needs that, or a variable says so", async () => {
  for (const [endpoint, virtual, expected] of [
    ["https://oss-cn-hangzhou.aliyuncs.com", "", "https://b.oss-cn-hangzhou.aliyuncs.com/t/f"],
    ["https://cos.ap-beijing.myqcloud.com", "", "https://b.cos.ap-beijing.myqcloud.com/t/f"],
    ["https://obs.cn-north-4.myhuaweicloud.com", "", "https://b.obs.cn-north-4.myhuaweicloud.com/t/f"],
    ["https://myqcloud.com.test", "", "https://myqcloud.com.test/b/t/f"],
    ["https://own.test", "TRUE", "https://b.own.test/t/f"],
    ["https://cos.ap-beijing.myqcloud.com", "false", "https://cos.ap-beijing.myqcloud.com/b/t/f"],
  ]) {
    const env = { AWS_ENDPOINT_URL: endpoint, AWS_VIRTUAL_HOSTED_STYLE_REQUEST: virtual };
    assert.equal((await firstRequest("s3://b/t", env)).url, expected);
  }
});

test("an oss:// address goes by its own variables alone", async () => {
  const { url, headers } = await firstRequest("oss://b/t", {
    AWS_ENDPOINT_URL: ENDPOINT,
    AWS_REGION: "eu-west-1",
    AWS_SESSION_TOKEN: "amazon",
    AWS_REQUEST_PAYER: "requester",
    OSS_ENDPOINT: "oss-cn-hangzhou-internal.aliyuncs.com",
    OSS_ACCESS_KEY_ID: "ali",
    OSS_ACCESS_KEY_SECRET: "baba",
  });
  assert.equal(url, "https://b.oss-cn-hangzhou-internal.aliyuncs.com/t/f");
  assert.match(headers.get("authorization"), /Credential=ali\/\d{8}\/cn-hangzhou\//);
  assert.deepEqual([...headers.keys()], ["authorization", "x-amz-content-sha256", "x-amz-date"]);
});

test("bad settings are refused without quoting a secret", () => {
  for (const [url, options, message] of [
    ["s3://id:hush@b/t", {}, /s3:\/\/BUCKET\/PATH/],
    ["s3://b/t/../u", {}, /may not hold/],
    ["s3://b/t", { env: { AWS_SECRET_ACCESS_KEY: "hush" } }, /needs AWS_ACCESS_KEY_ID/],
    ["s3://b/t", { env: { ...KEYS, AWS_SESSION_TOKEN: "hush\nhush" } }, /plain ASCII/],
    ["s3://b/t", { endPoint: ENDPOINT }, /no option "endPoint"/],
    ["s3://b/t", { endpoint: "localhost:9000" }, /endpoint is not a valid/],
    ["s3://b/t", { endpoint: "" }, /endpoint is not a valid/],
    ["s3://b/t", { region: "other.test/" }, /region/],
    ["oss://b/t", {}, /needs OSS_ENDPOINT/],
    ["oss://b/t", { endpoint: ENDPOINT }, /needs OSS_ACCESS_KEY_ID/],
    ["s3://b/t", { env: { ...KEYS, AWS_VIRTUAL_HOSTED_STYLE_REQUEST: "hush" } }, /must be true or false/],
    ["s3://b/t", { env: { ...KEYS, AWS_CHECKSUM_ALGORITHM: "crc32" } }, /must be sha256 or none/],
    ["s3://b/t", { serverSideEncryption: "sse-c" }, /must be one of AES256/],
    ["s3://b/t", { serverSideEncryption: "AES256", kmsKeyId: "k" }, /takes no KMS key/],
    ["s3://b/t", { kmsKeyId: "hush\nhush" }, /plain ASCII/],
  ]) {
    assert.throws(
      () => settingsOf(url, { env: KEYS, ...options }),
      (error) => error.code === "invalid-input" && message.test(error.message) && !inspect(error).includes("hush"),
    );
  }
});

test("credentials are fetched once, and again when they are old or turned down", async () => {
  const lifetimes = [1000, 3_600_000, 3_600_000, 3_600_000];
  let issued = 0;
  const credentials = async () => ({
    accessKeyId: "id",
    secretAccessKey: "hush",
    sessionToken: `token-${issued}`,
    expiration: new Date(Date.now() + lifetimes[issued++]),
  });
  const { store, requests } = answering(
    (count) => (count === 4 || count > 5 ? refusal(400, "ExpiredToken") : new Response("x")),
    { credentials },
  );
  await store.get("a");
  await Promise.all([store.get("a"), store.get("a")]);
  await store.get("a");
  await assert.rejects(store.get("a"), /400 ExpiredToken/);
  const tokens = requests.map(({ headers }) => headers.get("x-amz-security-token").at(-1));
  assert.equal(tokens.join(""), "0111223");
});

test("an anonymous request is not signed", async () => {
  const { store, requests } = answering(() => new Response("x"), { credentials: "anonymous" });
  await store.get("k=a+b c/é");
  assert.equal(requests[0].url, `${ENDPOINT}/bucket/t/k%3Da%2Bb%20c/%C3%A9`);
  assert.equal(requests[0].headers.get("authorization"), null);
});

test("a refusal gives the server's message without the credentials that it quotes", async () => {
  const credentials = { accessKeyId: "AKIA1", secretAccessKey: "hush", sessionToken: "to/ken+1" };
  const quoted = `Bad&#27;\n AKIA1, hush, to/ken+1, to%2Fken%2B1, Signature=${"0a".repeat(32)} &amp; more`;
  const { store } = answering(() => refusal(400, "InvalidRequest", {}, quoted), { credentials });
  await assert.rejects(store.get("a"), {
    message: "the server answered 400 InvalidRequest (Bad …, …, …, …, … & more)",
  });
});

test("a redirect to another region is followed once, by its name alone", async () => {
  const moved = (region) =>
    refusal(301, "PermanentRedirect", { "x-amz-bucket-region": region, location: "https://elsewhere.test/" });
  const amazon = { endpoint: undefined };
  const { store, requests } = answering((count) => (count === 1 ? moved("eu-west-1") : new Response("x")), amazon);
  await store.get("a");
  await store.get("b");
  assert.deepEqual(
    requests.map(({ url, headers }) => [url, headers.get("authorization").split("/")[2]]),
    [
      ["https://bucket.s3.us-east-1.amazonaws.com/t/a", "us-east-1"],
      ["https://bucket.s3.eu-west-1.amazonaws.com/t/a", "eu-west-1"],
      ["https://bucket.s3.eu-west-1.amazonaws.com/t/b", "eu-west-1"],
    ],
  );
  const restless = answering((count) => moved(`region-${count}`), amazon);
  await assert.rejects(restless.store.get("a"), /is in region-2; set AWS_REGION$/);
  const misnamed = answering(() => moved("elsewhere.test/"), amazon);
  await assert.rejects(misnamed.store.get("a"), /301 PermanentRedirect$/);
  assert.equal(misnamed.requests.length, 1);
});

test("each request has the signed headers that a strict bucket asks of it, and no others", async () => {
  const env = { ...KEYS, AWS_SSE_KMS_KEY_ID: "alias/lake", AWS_REQUEST_PAYER: "requester" };
  const reply = "<UploadId>1</UploadId><CompleteMultipartUploadResult></CompleteMultipartUploadResult>";
  const { store, requests } = answering(() => new Response(reply, { headers: { etag: "tag" } }), {
    endpoint: undefined,
    env,
  });
  const bytes = Buffer.from("rows");
  await store.get("a");
  await store.put("a", bytes);
  const upload = await store.upload("a");
  await upload.write(bytes);
  await upload.complete();

  const sha256 = createHash("sha256").update(bytes).digest("base64");
  const payer = { "x-amz-request-payer": "requester" };
  const checksum = { "x-amz-checksum-sha256": sha256 };
  const encryption = {
    "x-amz-server-side-encryption": "aws:kms",
    "x-amz-server-side-encryption-aws-kms-key-id": "alias/lake",
  };
  const signedPolicies = ({ headers }) => {
    const signed = /SignedHeaders=([^,]+)/.exec(headers.get("authorization"))[1].split(";");
    const names = signed.filter((name) => /^x-amz-(?!date|content-sha256)/.test(name));
    return Object.fromEntries(names.map((name) => [name, headers.get(name)]));
  };
  assert.deepEqual(requests.map(signedPolicies), [
    payer,
    { ...payer, ...encryption, ...checksum },
    { ...payer, ...encryption, "x-amz-checksum-algorithm": "SHA256" },
    { ...payer, ...checksum },
    payer,
  ]);
  assert.ok(Buffer.from(requests[4].body).includes(`<ChecksumSHA256>${sha256}</ChecksumSHA256></Part>`));
});

test("deletes share requests, and one that its batch does not confirm is made alone", async () => {
  const keysIn = ({ body }) =>
    Buffer.from(body)
      .toString()
      .match(/<Key>.*?<\/Key>/g);
  const { store, requests } = answering(
    (count) => {
      const request = requests[count - 1];
      if (request.method === "DELETE") return request.url.endsWith("held") ? refusal(403, "Locked") : new Response();
      const results = keysIn(request).map((key) =>
        key.includes("held") ? `<Error>${key}</Error>` : `<Deleted>${key}</Deleted>`,
      );
      return new Response(`<DeleteResult>${results.join("")}</DeleteResult>`);
    },
    { checksums: true },
  );
  const paths = ["held", "a\rb", "a&<b>", ...Array.from({ length: 1200 }, (_, index) => `f${index}`)];
  const [held, ...others] = await Promise.allSettled(paths.map((path) => store.delete(path)));
  assert.match(held.reason.message, /403 Locked/);
  assert.ok(others.every(({ status }) => status === "fulfilled"));
  const sent = requests.map((request) => (request.body ? keysIn(request).length : request.url.split("/").at(-1)));
  assert.deepEqual(sent.sort(), [1000, 202, "a%0Db", "held"]);
});

test("a refusal says what to do", async () => {
  for (const [reply, message] of [
    [refusal(403, "AccessDenied"), /s3:ListBucket.*AWS_SERVER_SIDE_ENCRYPTION/],
    [refusal(403, "SecondLevelDomainForbidden"), /set AWS_VIRTUAL_HOSTED_STYLE_REQUEST=true$/],
    [refusal(404, "NoSuchBucket"), /no such bucket$/],
  ]) {
    const { store, requests } = answering(() => reply);
    await assert.rejects(store.get("a"), { message });
    assert.equal(requests.length, 1);
  }
});

test("a listing may have empty pages, folder markers and entities, and is never taken in part", async () => {
  const page = (inner) => `<?xml version="1.0"?><ListBucketResult xmlns="x">${inner}</ListBucketResult>`;
  const more = (token) => `<IsTruncated>true</IsTruncated><NextContinuationToken>${token}</NextContinuationToken>`;
  const file = (key) =>
    `<Contents><Key>${key}</Key><Size>7</Size><LastModified>1970-01-01T00:00:05.000Z</LastModified></Contents>`;
  const pages = [
    page(more("a+b/=")),
    page(file("t/f/lost")).slice(0, -5),
    page(`${file("t/f/")}${file("t/f/a+&amp;&#x41;&#66;")}${more("2")}`),
    page(`<EncodingType>url</EncodingType><CommonPrefixes><Prefix>t/f/a+%2B%C3%A9/</Prefix></CommonPrefixes>`),
  ];
  const { store, requests } = answering((count) => new Response(pages[count - 1]));
  assert.deepEqual(await store.list("f"), [
    { name: "a+&AB", isDirectory: false, bytes: 7, modifiedMillis: 5000 },
    { name: "a +é", isDirectory: true },
  ]);
  assert.match(requests[1].url, /continuation-token=a%2Bb%2F%3D$/);
  await assert.rejects(answering(() => new Response("<html></html>")).store.list("f"), /not an S3 listing/);
  await assert.rejects(answering(() => new Response(pages[0])).store.list("f"), /does not continue/);
});
