//! A client for one bucket, container or name node.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use hdfs_native_object_store::HdfsObjectStoreBuilder;
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path;
use object_store::{ClientOptions, HeaderMap, HeaderValue, ObjectStore, PutMode, PutPayload, Result};
use tokio::runtime::Runtime;

use super::address::Service;
use super::options::{Options, S3_ENDPOINT, S3_VIRTUAL_HOSTS, is_credential};

/// For one attempt, with its body.
const TIMEOUT: Duration = Duration::from_secs(120);
/// A shorter value is a flag, and would match ordinary words.
const LEAST_SECRET_LENGTH: usize = 6;

pub(super) struct Bucket {
    pub(super) runtime: &'static Runtime,
    pub(super) service: Service,
    pub(super) objects: Arc<dyn ObjectStore>,
    /// OSS takes its condition as a header of its own, which this client sends with every put.
    never_replacing: Option<Arc<dyn ObjectStore>>,
    /// Whether the server has been seen to refuse a put onto an existing file.
    pub(super) is_proven: AtomicBool,
    secrets: Vec<String>,
}

impl Bucket {
    pub(super) fn connect(
        runtime: &'static Runtime,
        service: Service,
        root: &str,
        options: &Options,
    ) -> io::Result<Self> {
        let values = options.iter().filter(|(key, _)| is_credential(key)).map(|(_, value)| value);
        let secrets = Vec::from_iter(values.filter(|value| value.len() >= LEAST_SECRET_LENGTH).cloned());
        // Only an endpoint that says so is reached without TLS.
        let is_plain = options.values().any(|value| value.starts_with("http://"));
        let client = ClientOptions::new().with_timeout(TIMEOUT).with_allow_http(is_plain);
        let mut header = HeaderMap::new();
        header.insert("x-oss-forbid-overwrite", HeaderValue::from_static("true"));
        let _within = runtime.enter();
        let build = |client| build(runtime, service, root, options, client).map_err(|cause| without(&secrets, &cause));
        let never_replacing = (service == Service::Oss).then(|| build(client.clone().with_default_headers(header)));
        let objects = build(client)?;
        let never_replacing = never_replacing.transpose()?;
        Ok(Self { runtime, service, objects, never_replacing, is_proven: AtomicBool::new(false), secrets })
    }

    pub(super) async fn create(&self, path: &Path, payload: PutPayload) -> Result<()> {
        let put = match &self.never_replacing {
            Some(objects) => objects.put_opts(path, payload, PutMode::Overwrite.into()),
            None => self.objects.put_opts(path, payload, PutMode::Create.into()),
        };
        put.await.map(drop)
    }

    pub(super) fn error(&self, cause: &object_store::Error) -> io::Error {
        without(&self.secrets, cause)
    }
}

fn build(
    runtime: &Runtime,
    service: Service,
    root: &str,
    options: &Options,
    client: ClientOptions,
) -> Result<Arc<dyn ObjectStore>> {
    Ok(match service {
        Service::S3 | Service::Oss => {
            let bucket = root.split_once("://").map_or(root, |(_, bucket)| bucket);
            let mut builder = AmazonS3Builder::new().with_client_options(client).with_bucket_name(bucket);
            for (key, value) in &s3_options(service, bucket, options)? {
                builder = builder.with_config(key.parse()?, value);
            }
            Arc::new(builder.build()?)
        }
        Service::Gcs => {
            let mut builder = GoogleCloudStorageBuilder::new()
                .with_client_options(client)
                .with_url(root)
                .with_disable_bulk_delete(true);
            for (key, value) in options {
                builder = builder.with_config(key.parse()?, value);
            }
            Arc::new(builder.build()?)
        }
        Service::Azure => {
            let mut builder = MicrosoftAzureBuilder::new().with_client_options(client).with_url(root);
            for (key, value) in options {
                builder = builder.with_config(key.parse()?, value);
            }
            Arc::new(builder.build()?)
        }
        Service::Hdfs => {
            let mut builder =
                HdfsObjectStoreBuilder::new().with_config(options).with_io_runtime(runtime.handle().clone());
            // `hdfs:///path` means the default file system of Hadoop's configuration.
            if !root.ends_with("://") {
                builder = builder.with_url(root);
            }
            Arc::new(builder.build()?)
        }
    })
}

/// Paimon's endpoint may be a bare host and never names the bucket, which `object_store` expects of a virtual host.
fn s3_options(service: Service, bucket: &str, given: &Options) -> Result<Options> {
    let mut options = given.clone();
    options.entry("aws_disable_bulk_delete".into()).or_insert("true".into());
    let Some(endpoint) = given.get(S3_ENDPOINT) else {
        // Without one, the keys would go to Amazon.
        let missing = || object_store::Error::Generic { store: "OSS", source: "set fs.oss.endpoint".into() };
        return if service == Service::Oss { Err(missing()) } else { Ok(options) };
    };
    let (scheme, host) = endpoint.split_once("://").unwrap_or(("https", endpoint));
    let is_virtual = options.entry(S3_VIRTUAL_HOSTS.into()).or_insert(host.contains(".aliyuncs.com").to_string());
    let lacks_bucket = is_virtual.eq_ignore_ascii_case("true") && !host.starts_with(&format!("{bucket}."));
    let endpoint = if lacks_bucket { format!("{scheme}://{bucket}.{host}") } else { format!("{scheme}://{host}") };
    options.insert(S3_ENDPOINT.into(), endpoint);
    Ok(options)
}

/// A server may quote a key, and a URL's query may hold a signature.
fn without(secrets: &[String], cause: &object_store::Error) -> io::Error {
    let text = secrets.iter().fold(cause.to_string(), |text, secret| text.replace(secret, "[hidden]"));
    let words = text
        .split(' ')
        .map(|word| word.split_once('?').filter(|(url, _)| url.contains("://")).map_or(word, |(url, _)| url));
    io::Error::other(Vec::from_iter(words).join(" "))
}
