//! Makes sure that a table, or a branch of it, is there.

use super::branch_names;
use crate::error::{ErrorKind, Result, error};
use crate::io::Io;
use crate::io::compiled_once;
use crate::spec::paths::{self, MAIN_BRANCH};
use crate::table::load::latest_schema;

#[compiled_once(?Send)]
pub(crate) async fn open(io: &Io) -> Result<()> {
    let Some(name) = io.branch() else { return latest_schema(io).await.map(drop) };
    if io.size(&paths::schema(0)).await?.is_some() {
        return latest_schema(io).await.map(drop);
    }
    latest_schema(&io.on_branch(MAIN_BRANCH)?).await?;
    let absent = error!(InvalidInput, "there is no branch {name:?}");
    match branch_names(io).await {
        Ok(names) if names.iter().any(|known| known == name) => latest_schema(io).await.map(drop),
        Ok(names) => {
            Err(absent
                .with_hint(format!("The branches are {}.", [vec![MAIN_BRANCH.into()], names].concat().join(", "))))
        }
        Err(cause) if cause.kind() == ErrorKind::Unsupported => Err(absent),
        Err(cause) => Err(cause),
    }
}
