//! Signs a request to Alibaba's Data Lake Formation, in either of its two ways.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use itertools::Itertools;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::auth::{Headers, header};
use super::client::Call;
use crate::error::{Result, error};
use crate::io::{CatalogSetting, Io};
use crate::spec::calendar::{MILLIS_PER_DAY, digits_of};

const ALGORITHM: &str = "DLF4-HMAC-SHA256";
const UNSIGNED_PAYLOAD: &str = "UNSIGNED-PAYLOAD";

struct Keys<'a> {
    id: &'a str,
    secret: &'a str,
    security_token: Option<&'a str>,
}

/// `headers` holds the type of the body, if there is one, and nothing else.
pub(super) fn sign(io: &Io, catalog: &CatalogSetting, call: &Call, headers: &mut Headers) -> Result<()> {
    let option = |key: &str| catalog.options.get(key).map(String::as_str);
    if let Some(key) = ["dlf.token-loader", "dlf.token-path"].into_iter().find(|key| option(key).is_some()) {
        return Err(error!(Unsupported, "the catalog option {key} is not supported")
            .with_hint("Give the keys as dlf.access-key-id, dlf.access-key-secret and dlf.security-token."));
    }
    let Some((id, secret)) = option("dlf.access-key-id").zip(option("dlf.access-key-secret")) else {
        return Err(error!(InvalidInput, "token.provider=dlf needs dlf.access-key-id and dlf.access-key-secret"));
    };
    let keys = Keys { id, secret, security_token: option("dlf.security-token") };
    headers.extend(call.body.as_ref().map(|body| header("content-md5", &BASE64.encode(Md5::digest(body)))));
    let usual = if catalog.uri.to_ascii_lowercase().contains("dlfnext") { "openapi" } else { "default" };
    let authorization = match option("dlf.signing-algorithm").unwrap_or(usual) {
        "default" => {
            let region = option("dlf.region").or_else(|| region_in(&catalog.uri));
            let region =
                region.ok_or_else(|| error!(InvalidInput, "the address shows no region, so give dlf.region"))?;
            sign_by_default(io, &keys, region, call, headers)?
        }
        "openapi" => sign_by_openapi(io, &keys, call, headers)?,
        _ => return Err(error!(InvalidInput, "dlf.signing-algorithm must be default or openapi")),
    };
    headers.push(header("authorization", &authorization));
    Ok(())
}

fn sign_by_default(io: &Io, keys: &Keys, region: &str, call: &Call, headers: &mut Headers) -> Result<String> {
    let digits = digits_of(io.now_millis());
    let date = &digits[..8];
    let time = format!("{}T{}Z", &digits[..8], &digits[8..14]);
    // In the order of their names, after `content-md5` and `content-type`.
    headers.reverse();
    headers.extend([header("x-dlf-content-sha256", UNSIGNED_PAYLOAD), header("x-dlf-date", &time)]);
    headers.extend(keys.security_token.map(|token| header("x-dlf-security-token", token)));
    headers.push(header("x-dlf-version", "v1"));
    let request =
        format!("{}\n{}\n{}\n{}{UNSIGNED_PAYLOAD}", call.method, call.path, call.encoded_query(), lines_of(headers));
    let scope = [date, region, "DlfNext", "aliyun_v4_request"];
    let signed = format!("{ALGORITHM}\n{time}\n{}\n{}", scope.join("/"), hex(&Sha256::digest(request)));
    let mut key = format!("aliyun_v4{}", keys.secret).into_bytes();
    for part in scope.into_iter().chain([&*signed]) {
        key = hmac::<Hmac<Sha256>>(&key, part)?;
    }
    Ok(format!("{ALGORITHM} Credential={}/{},Signature={}", keys.id, scope.join("/"), hex(&key)))
}

fn sign_by_openapi(io: &Io, keys: &Keys, call: &Call, headers: &mut Headers) -> Result<String> {
    const ACCEPTED: &str = "application/json";
    // In the order of their names.
    let mut own = Headers::from_iter(keys.security_token.map(|token| header("x-acs-security-token", token)));
    own.extend([
        header("x-acs-signature-method", "HMAC-SHA1"),
        header("x-acs-signature-nonce", &io.uuid()),
        header("x-acs-signature-version", "1.0"),
        header("x-acs-version", "2026-01-18"),
    ]);
    let value_of = |name: &str| headers.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value);
    let md5 = value_of("content-md5");
    let content_type = value_of("content-type");
    let date = http_date(io.now_millis());
    let path = form_urlencoded::parse(call.path.as_bytes()).map(|(decoded, _)| decoded).join("");
    let separator = if call.query.is_empty() { "" } else { "?" };
    let query = call.query.iter().map(|(name, value)| format!("{name}={value}")).join("&");
    let method = call.method;
    let lines = lines_of(&own);
    let signed = format!("{method}\n{ACCEPTED}\n{md5}\n{content_type}\n{date}\n{lines}{path}{separator}{query}");
    let signature = BASE64.encode(hmac::<Hmac<Sha1>>(keys.secret.as_bytes(), &signed)?);
    headers.extend(own.into_iter().chain([header("accept", ACCEPTED), header("date", &date)]));
    Ok(format!("acs {}:{signature}", keys.id))
}

fn lines_of(headers: &Headers) -> String {
    headers.iter().map(|(name, value)| format!("{name}:{}\n", value.trim())).collect()
}

fn hmac<M: Mac + KeyInit>(key: &[u8], text: &str) -> Result<Vec<u8>> {
    let mac = M::new_from_slice(key).map_err(|_| error!(Internal, "HMAC refuses a key"))?;
    Ok(mac.chain_update(text).finalize().into_bytes().to_vec())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Such as `Thu, 01 Jan 1970 00:00:00 GMT`.
fn http_date(millis: i64) -> String {
    let digits = digits_of(millis);
    let weekday = &"ThuFriSatSunMonTueWed"[millis.div_euclid(MILLIS_PER_DAY).rem_euclid(7) as usize * 3..][..3];
    let month = crate::spec::calendar::MONTH_NAMES[digits[4..6].parse::<usize>().unwrap_or(1) - 1];
    let [year, day, hour, minute, second] = [0..4, 6..8, 8..10, 10..12, 12..14].map(|range| &digits[range]);
    format!("{weekday}, {day} {month} {year} {hour}:{minute}:{second} GMT")
}

/// The first two words that a dash joins, and a number after them, as in `https://ap-southeast-1-vpc.dlf.aliyuncs.com`.
fn region_in(uri: &str) -> Option<&str> {
    uri.split(['/', '.', ':']).find_map(|label| {
        let label = label.strip_prefix("pre-").unwrap_or(label);
        let is_word = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_lowercase());
        let mut parts = label.split('-');
        let country = parts.next().filter(is_word)?;
        let place = parts.next().filter(is_word)?;
        let number = parts.next().filter(|part| part.parse::<u8>().is_ok()).map_or(0, |part| part.len() + 1);
        Some(&label[..country.len() + 1 + place.len() + number])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_is_read_from_the_address() {
        for (uri, expected) in [
            ("https://cn-hangzhou-vpc.dlf.aliyuncs.com", Some("cn-hangzhou")),
            ("https://pre-cn-hangzhou-vpc.dlf.aliyuncs.com", Some("cn-hangzhou")),
            ("https://ap-southeast-1-vpc.dlf.aliyuncs.com", Some("ap-southeast-1")),
            ("https://dlfnext.us-west-1.aliyuncs.com", Some("us-west-1")),
            ("http://127.0.0.1:8080", None),
        ] {
            assert_eq!(region_in(uri), expected, "{uri}");
        }
    }

    #[test]
    fn a_date_is_spelled_as_in_http() {
        assert_eq!(http_date(784_111_777_000), "Sun, 06 Nov 1994 08:49:37 GMT");
    }
}
