//! Keeps every request inside the stores that the user passed, whatever a file of the table names.

use super::Target;
use crate::error::{Error, error};
use crate::spec::external::{is_address, parts};

/// Why no store is asked for a path.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Refusal {
    LeavesTable,
    NoStore,
}

impl Refusal {
    pub(super) fn error(self) -> Error {
        match self {
            Self::LeavesTable => error!(Storage, "the path leads outside the table"),
            Self::NoStore => error!(Unsupported, "it is at an external path, and no store was given for that")
                .with_hint("Give one in LITHIFY_EXTERNAL_PATHS, in the store's `external`, or by with_external_store."),
        }
    }
}

/// Finds the store that serves `path`, and makes the path relative to that store. `external` has the address of each
/// external store's root; the longest that holds the path wins.
pub(super) fn confine(path: &mut String, external: &[String]) -> Result<Target, Refusal> {
    if path.split(['/', '\\']).any(|name| name == "..") || path.starts_with('\\') {
        return Err(Refusal::LeavesTable);
    }
    if !is_address(path) {
        return Ok(Target::Table);
    }
    let holds_path = |root: &str| {
        let mut names = parts(path);
        is_address(root) && parts(root).all(|name| names.next() == Some(name))
    };
    let roots = external.iter().enumerate().filter(|(_, root)| holds_path(root));
    let (index, root) = roots.rev().max_by_key(|(_, root)| parts(root).count()).ok_or(Refusal::NoStore)?;
    *path = parts(path).skip(parts(root).count()).collect::<Vec<_>>().join("/");
    Ok(Target::External(index))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_goes_to_the_store_that_holds_it_or_to_none() {
        let external = ["s3://lake", "s3://lake/data/", "file:///mnt/cold", "relative"].map(String::from);
        for (path, expected) in [
            ("bucket-0/a", Ok((Target::Table, "bucket-0/a"))),
            ("p=a..b/a", Ok((Target::Table, "p=a..b/a"))),
            ("s3://lake/database/a", Ok((Target::External(0), "database/a"))),
            ("s3://lake/data/bucket-0/a", Ok((Target::External(1), "bucket-0/a"))),
            ("/mnt/cold/a", Ok((Target::External(2), "a"))),
            ("file:/mnt/cold/a", Ok((Target::External(2), "a"))),
            ("/relative/a", Err(Refusal::NoStore)),
            ("s3://lakes/a", Err(Refusal::NoStore)),
            ("gs://lake/a", Err(Refusal::NoStore)),
            ("..", Err(Refusal::LeavesTable)),
            ("a\\..\\..\\b", Err(Refusal::LeavesTable)),
            ("\\a", Err(Refusal::LeavesTable)),
            ("s3://lake/data/../a", Err(Refusal::LeavesTable)),
        ] {
            let mut confined = path.to_owned();
            assert_eq!(confine(&mut confined, &external).map(|target| (target, &*confined)), expected, "{path}");
        }
    }
}
