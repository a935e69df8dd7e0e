//! Creates a snapshot or schema under its number, and learns whose file stays there.

use bytes::Bytes;

use super::renames::{Maker, await_renames};
use crate::error::Result;
use crate::io::Io;
use crate::io::compiled_once;
use crate::spec::paths;
use crate::table::config::commit::Pauses;

const TRIES: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Claim {
    /// The file is ours, and no rename can replace it any more. If it `is_followed`, higher numbers exist.
    Won { is_followed: bool },
    /// Another's file was there first.
    Lost,
    /// Another's file is there, but ours may have been there before, for anyone to read.
    Replaced,
    /// A file was there, and has gone again.
    Vanished,
}

/// After an error, the file may or may not be ours.
#[compiled_once(?Send)]
pub(crate) async fn claim(io: &Io, folder: &str, id: i64, bytes: &Bytes) -> Result<Claim> {
    let path = paths::numbered(folder, id);
    let mut tries = 0;
    let create = async || {
        tries += 1;
        if io.create_if_absent(&path, bytes.clone()).await? {
            return Ok(Some(bytes.clone()));
        }
        // After a lost reply, the file that is in the way may be our own.
        io.try_get(&path).await
    };
    match retrying(io, create).await? {
        None => return Ok(Claim::Vanished),
        Some(found) if found == bytes => {}
        Some(_) => return Ok(if tries == 1 { Claim::Lost } else { Claim::Replaced }),
    }
    let listed = retrying(io, async || await_renames(io, folder, id..=id, Maker::Us).await).await?;
    Ok(match retrying(io, async || io.try_get(&path).await).await? {
        None => Claim::Vanished,
        Some(found) if found == bytes => Claim::Won { is_followed: listed.iter().any(|other| *other > id) },
        Some(_) => Claim::Replaced,
    })
}

/// Giving up would leave the outcome unknown.
async fn retrying<T>(io: &Io, mut work: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    for failures in 1..TRIES {
        match work().await {
            Err(_) => Pauses::DEFAULT.wait(io, failures).await?,
            done => return done,
        }
    }
    work().await
}
