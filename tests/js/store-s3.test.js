// Settings, and replies that the real server in tests/edge does not give. Nothing here opens a connection.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { s3Store } from "lithify/stores/s3";
import { settingsOf } from "../../dist/stores/s3/settings.js";

const KEYS = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "hush" };
const ENDPOINT = "http://127.0.0.1:9000";

function answering(reply, options = {}) {
  const requests = [];
  const fetch = async (url, init) => reply(requests.push({ url, ...init, headers: new Headers(init.headers) }));
  return { requests, store: s3Store("s3://bucket/t", { endpoint: ENDPOINT, env: KEYS, fetch, ...options }) };
}

const refusal = (status, code, headers) =>
  new Response(`<Error><Code>${code}</Code><Message>hush</Message></Error>`, { status, headers });

test("the bucket's address comes from the options, then the environment", () => {
  const address = (url, env, options) => settingsOf(url, { env: { ...KEYS, ...env }, ...options }).bucketUrl;
  assert.equal(address("s3://b/t"), "https://b.s3.us-east-1.amazonaws.com");
  assert.equal(address("s3a://b.c/t", { AWS_DEFAULT_REGION: "eu-west-1" }), "https://s3.eu-west-1.amazonaws.com/b.c");
  assert.equal(address("s3://b", { AWS_REGION: "cn-north-1" }), "https://b.s3.cn-north-1.amazonaws.com.cn");
  const both = { AWS_ENDPOINT_URL: "http://all.test", AWS_ENDPOINT_URL_S3: "http://s3.test/base/" };
  assert.equal(address("s3://b/t", both), "http://s3.test/base/b");
  assert.equal(address("s3://b/t", both, { endpoint: "https://own.test", pathStyle: false }), "https://b.own.test");
  assert.deepEqual(settingsOf("s3://b/a b/100%?/", { env: KEYS }).root, ["a b", "100%?"]);
  assert.equal(settingsOf("s3://b", { env: { AWS_SKIP_SIGNATURE: "true" } }).credentials, "anonymous");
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

test("a refusal says what to do, and none of the server's own words", async () => {
  for (const [reply, message] of [
    [refusal(301, "PermanentRedirect", { "x-amz-bucket-region": "eu-west-1" }), /is in eu-west-1; set AWS_REGION$/],
    [refusal(403, "AccessDenied"), /s3:ListBucket.*Object$/],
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
