//! Gathers a store's options under `object_store`'s names, from the environment, the caller and a catalog.

use std::collections::BTreeMap;
use std::io;

use lithify::StoreAccess;
use object_store::aws::AmazonS3ConfigKey;
use object_store::azure::AzureConfigKey;
use object_store::gcp::GoogleConfigKey;

use super::address::Service;

pub(crate) type Options = BTreeMap<String, String>;

pub(super) const S3_ENDPOINT: &str = "aws_endpoint";
pub(super) const S3_VIRTUAL_HOSTS: &str = "aws_virtual_hosted_style_request";
const S3_KEY: &str = "aws_access_key_id";
const S3_SECRET: &str = "aws_secret_access_key";
const S3_TOKEN: &str = "aws_session_token";

/// A name with a dot is Paimon's or Hadoop's, of which a catalog has many that are not for a store.
pub(super) fn ensure_known(given: &Options) -> io::Result<()> {
    let services = [Service::S3, Service::Gcs, Service::Azure];
    for (key, value) in given {
        if !key.contains('.') && services.iter().all(|service| own_name(*service, key).is_none()) {
            return Err(io::Error::other(format!("there is no storage option {key:?}")));
        }
        if value.contains(char::is_control) && !key.to_ascii_lowercase().contains("service_account") {
            return Err(io::Error::other(format!(
                "the storage option {key:?} holds a line break or control character"
            )));
        }
    }
    Ok(())
}

pub(super) fn from_catalog(service: Service, access: &StoreAccess) -> io::Result<Options> {
    let options: Options = access.options.iter().filter_map(|(key, value)| from_paimon(service, key, value)).collect();
    // The machine's own credentials may permit more, and must not stand in.
    if access.expires_at_millis.is_some() && service != Service::Hdfs && !options.keys().any(|key| is_credential(key)) {
        return Err(io::Error::new(io::ErrorKind::Unsupported, "the catalog vends no credentials under a known name"));
    }
    Ok(options)
}

/// A later source wins, and one that has any credential replaces all the earlier ones.
pub(super) fn merged(service: Service, environment: &Options, given: &Options, lent: Options) -> Options {
    let own = |key: &str, value: &String| Some((own_name(service, key)?, value.clone()));
    let inherited = environment.iter().filter_map(|(name, value)| match service {
        Service::S3 => own(name, value).filter(|_| name.starts_with("AWS_")),
        Service::Oss => from_paimon(service, &format!("oss.{}", name.strip_prefix("OSS_")?), value),
        Service::Gcs => own(name, value).filter(|_| name.starts_with("GOOGLE_")),
        Service::Azure => own(name, value).filter(|_| name.starts_with("AZURE_")),
        Service::Hdfs => None,
    });
    let given = given.iter().filter_map(|(key, value)| own(key, value).or_else(|| from_paimon(service, key, value)));
    let mut options = Options::new();
    for source in [inherited.collect(), given.collect(), lent] {
        if source.keys().any(|key| is_credential(key)) {
            options.retain(|key, _| !is_credential(key));
        }
        options.extend(source.into_iter().filter(|(_, value)| !value.is_empty()));
    }
    options
}

/// Whether the option says who is asking. No message shows its value.
pub(super) fn is_credential(key: &str) -> bool {
    const PARTS: [&str; 7] =
        ["access_key", "account_key", "secret", "token", "sas_key", "service_account", "skip_signature"];
    PARTS.iter().any(|part| key.contains(part))
}

fn own_name(service: Service, key: &str) -> Option<String> {
    let key = key.to_ascii_lowercase();
    match service {
        Service::S3 | Service::Oss if key == "aws_endpoint_url_s3" => Some(S3_ENDPOINT.into()),
        Service::S3 | Service::Oss => Some(key.parse::<AmazonS3ConfigKey>().ok()?.as_ref().into()),
        Service::Gcs => Some(key.parse::<GoogleConfigKey>().ok()?.as_ref().into()),
        Service::Azure => Some(key.parse::<AzureConfigKey>().ok()?.as_ref().into()),
        Service::Hdfs => None,
    }
}

/// Paimon, Hadoop and pypaimon spell one option with the same letters, but for case and punctuation.
fn from_paimon(service: Service, key: &str, value: &str) -> Option<(String, String)> {
    if service == Service::Hdfs {
        let key = key
            .strip_prefix("hadoop.")
            .filter(|rest| rest.starts_with("dfs.") || rest.starts_with("fs."))
            .unwrap_or(key);
        let is_hadoops = ["dfs.", "fs.defaultFS", "fs.viewfs.", "hadoop."].iter().any(|start| key.starts_with(start));
        return is_hadoops.then(|| (key.into(), value.into()));
    }
    let (vendor, rest) = key.strip_prefix("fs.").unwrap_or(key).split_once('.')?;
    let letters = rest.replace(['.', '_', '-'], "").to_ascii_lowercase();
    let is_s3 = matches!((service, vendor), (Service::S3, "s3" | "s3a") | (Service::Oss, "oss"));
    let name = match (service, vendor, &*letters) {
        (.., "accesskey" | "accesskeyid") if is_s3 => S3_KEY,
        (.., "secretkey" | "accesskeysecret" | "secretaccesskey") if is_s3 => S3_SECRET,
        (.., "sessiontoken" | "securitytoken") if is_s3 => S3_TOKEN,
        (.., "region" | "endpointregion") if is_s3 => "aws_region",
        (.., "endpoint") if is_s3 => S3_ENDPOINT,
        (.., "pathstyleaccess") if is_s3 => {
            return Some((S3_VIRTUAL_HOSTS.into(), (!value.eq_ignore_ascii_case("true")).to_string()));
        }
        (Service::Gcs, "gcs", "accesstoken") => "google_bearer_token",
        (Service::Azure, "azure", _) if letters.starts_with("accountkey") => "azure_storage_account_key",
        _ => return None,
    };
    (!value.is_empty()).then(|| (name.into(), value.into()))
}
