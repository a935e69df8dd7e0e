//! Takes an address apart. As in Paimon, its path is literal, with nothing escaped.

use std::io;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Service {
    S3,
    Oss,
    Gcs,
    Azure,
    Hdfs,
}

pub(super) enum Address<'a> {
    Folder(&'a str),
    /// `root` is the scheme and the bucket, container or name node.
    Remote {
        service: Service,
        root: &'a str,
        path: &'a str,
    },
}

impl<'a> Address<'a> {
    pub(super) fn parse(text: &'a str) -> io::Result<Self> {
        if let Some(path) = text.strip_prefix("file://").or_else(|| text.strip_prefix("file:")) {
            return Ok(Self::Folder(path));
        }
        let Some((scheme, rest)) = text.split_once("://") else { return Ok(Self::Folder(text)) };
        let service = match &*scheme.to_ascii_lowercase() {
            "s3" | "s3a" => Service::S3,
            "oss" => Service::Oss,
            "gs" => Service::Gcs,
            "az" | "abfs" | "abfss" => Service::Azure,
            "hdfs" | "viewfs" => Service::Hdfs,
            _ => {
                let cause =
                    format!("the scheme {scheme:?} is not supported; use a path, s3, oss, gs, az, abfss or hdfs");
                return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
            }
        };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        if authority.split_once('@').is_some_and(|(user, _)| service != Service::Azure || user.contains(':')) {
            return Err(io::Error::other("an address takes no credentials; give them in storage_options"));
        }
        Ok(Self::Remote { service, root: &text[..scheme.len() + "://".len() + authority.len()], path })
    }
}
