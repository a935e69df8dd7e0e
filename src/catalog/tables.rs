//! Finds the tables of a warehouse, a database or a catalog.

use std::rc::Rc;

use super::ids::listed_ids;
use super::rest;
use crate::error::{Error, Result, ensure, error};
use crate::io::{Entry, Io, Server};
use crate::spec::paths::{self, MANIFEST_FOLDER, SCHEMA_FOLDER, SNAPSHOT_FOLDER};

const DATABASE_SUFFIX: &str = ".db";

/// Where an operation's tables are.
pub(crate) struct Tables<'a> {
    io: &'a Io,
    /// `None` if they are folders of the host's store.
    server: Option<Rc<Server>>,
}

/// A table, or a folder that may hold one.
pub(crate) struct Listed {
    /// As `db.table`; `db.*` stands for a database that cannot be listed.
    pub(crate) name: String,
    place: Place,
}

enum Place {
    /// Empty, or a path that ends in `/`.
    Folder(String),
    /// The length of the database's name, which may hold dots itself.
    Registered(usize),
    Unreadable(Error),
}

impl<'a> Tables<'a> {
    pub(crate) async fn connect(io: &'a Io) -> Result<Self> {
        Ok(Self { io, server: rest::connect(io).await? })
    }

    /// `path` is where the host's store lies, and only gives names to what the store's root cannot name.
    pub(crate) async fn list(&self, path: &str) -> Result<Vec<Listed>> {
        match &self.server {
            Some(server) => self.list_registered(server).await,
            None => self.list_folders(path).await,
        }
    }

    /// `None` for a catalog's entry that is no Paimon table, such as a format table.
    pub(crate) async fn open(&self, listed: &Listed) -> Result<Option<Io>> {
        match (&listed.place, &self.server) {
            (Place::Folder(folder), _) => Ok(Some(self.io.in_folder(folder))),
            (Place::Registered(split), Some(server)) => {
                rest::open_table(self.io, server, &listed.name[..*split], &listed.name[split + 1..]).await
            }
            (Place::Registered(_), None) => Err(error!(Internal, "a table has no catalog")),
            (Place::Unreadable(cause), _) => Err(cause.clone()),
        }
    }

    /// Whether a folder that was listed is still there.
    pub(crate) async fn has_folder(&self, listed: &Listed) -> Result<bool> {
        let Some(folder) = listed.folder() else { return Ok(false) };
        let (parent, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        Ok(folders(&self.io.list(parent).await?).any(|found| found == name))
    }

    async fn list_registered(&self, server: &Server) -> Result<Vec<Listed>> {
        let registered = |database: &str, table: &str| Listed {
            name: format!("{database}.{table}"),
            place: Place::Registered(database.len()),
        };
        let asked = server.given.name.as_deref();
        if let Some((database, table)) = asked.and_then(|name| name.split_once('.')) {
            return Ok(vec![registered(database, table)]);
        }
        let databases = match asked {
            Some(database) => vec![database.into()],
            None => rest::databases(self.io, server).await?,
        };
        let mut listed = Vec::new();
        for database in databases {
            match rest::tables(self.io, server, &database).await {
                Ok(tables) => listed.extend(tables.iter().map(|table| registered(&database, table))),
                Err(cause) if asked.is_some() => return Err(cause),
                Err(cause) => listed.push(Listed::unreadable(&database, cause)),
            }
        }
        Ok(listed)
    }

    async fn list_folders(&self, path: &str) -> Result<Vec<Listed>> {
        let mut names = path.rsplit(['/', '\\']).filter(|name| !name.is_empty());
        let own = names.next().unwrap_or_default();
        let parent = names.next().unwrap_or_default();
        let entries = self.io.list("").await?;
        if holds_table(self.io, &entries).await? {
            let name = if own.is_empty() { "table".into() } else { name_in(parent, own) };
            return Ok(vec![Listed { name, place: Place::Folder(String::new()) }]);
        }
        let is_database = own.ends_with(DATABASE_SUFFIX);
        let has_folders = folders(&entries).next().is_some();
        ensure!(has_folders, NotATable, "there is no table here: the folder does not exist, or has no folders in it");
        let databases: Vec<&str> = folders(&entries).filter(|name| name.ends_with(DATABASE_SUFFIX)).collect();
        if is_database || databases.is_empty() {
            return Ok(folders(&entries).map(|table| Listed::in_folder(own, table, format!("{table}/"))).collect());
        }
        let mut listed = Vec::new();
        for database in databases {
            match self.io.list(database).await {
                Ok(inner) => listed.extend(
                    folders(&inner).map(|table| Listed::in_folder(database, table, format!("{database}/{table}/"))),
                ),
                Err(cause) => listed.push(Listed::unreadable(database.trim_end_matches(DATABASE_SUFFIX), cause)),
            }
        }
        Ok(listed)
    }
}

impl Listed {
    fn in_folder(database_folder: &str, table: &str, path: String) -> Self {
        Self { name: name_in(database_folder, table), place: Place::Folder(path) }
    }

    fn unreadable(database: &str, cause: Error) -> Self {
        Self { name: format!("{database}.*"), place: Place::Unreadable(cause) }
    }

    /// Whether it stands for all of a database, any of whose tables may be wanted.
    pub(crate) fn is_unreadable(&self) -> bool {
        matches!(self.place, Place::Unreadable(_))
    }

    /// Its path within the store if it is only a folder, which need not be a table.
    pub(crate) fn folder(&self) -> Option<&str> {
        let Place::Folder(folder) = &self.place else { return None };
        Some(folder.trim_end_matches('/'))
    }
}

/// `entries` are those of `io`'s folder. A table that has lost its schemas still counts, so that its damage is reported.
pub(crate) async fn holds_table(io: &Io, entries: &[Entry]) -> Result<bool> {
    let holds = |name| folders(entries).any(|folder| folder == name);
    if holds(SNAPSHOT_FOLDER) && holds(MANIFEST_FOLDER) {
        return Ok(true);
    }
    Ok(holds(SCHEMA_FOLDER) && listed_ids(io, SCHEMA_FOLDER).await?.is_some_and(|ids| !ids.is_empty()))
}

fn folders(entries: &[Entry]) -> impl Iterator<Item = &str> {
    entries.iter().filter(|entry| entry.is_directory && paths::is_plain_name(&entry.name)).map(|entry| &*entry.name)
}

fn name_in(database_folder: &str, table: &str) -> String {
    database_folder.strip_suffix(DATABASE_SUFFIX).map_or_else(|| table.into(), |database| format!("{database}.{table}"))
}
