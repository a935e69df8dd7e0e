//! Adds, drops, renames and retypes columns, and fields inside them, in a schema's JSON.

use serde_json::{Value, json};

use super::{AlterOptions, types};
use crate::error::{Result, ensure, error};
use crate::note::{Note, NoteCode};
use crate::spec::column_list;
use crate::spec::schema::Schema;
use crate::spec::types::{DataType, Field};
use crate::table::config::Options;

/// The names that lead from a column to a field inside it. An array's item is `element`, and a map's is `value`.
pub(super) type Path = Vec<String>;

pub(super) enum ColumnChange {
    Drop(Path),
    Rename(Path, String),
    Add(Path, DataType),
    Retype(Path, DataType),
}

pub(super) struct Columns<'a> {
    old: &'a Schema,
    pub(super) json: Value,
    pub(super) changes: Vec<ColumnChange>,
    pub(super) notes: Vec<Note>,
}

impl<'a> Columns<'a> {
    pub(super) fn new(old: &'a Schema, json: Value) -> Self {
        Self { old, json, changes: Vec::new(), notes: Vec::new() }
    }

    pub(super) fn apply(&mut self, request: &AlterOptions) -> Result<()> {
        for name in &request.drop {
            self.drop(self.path(name)).map_err(|cause| cause.in_column(name))?;
        }
        for (name, new) in &request.rename {
            // The result would depend on the order of the two.
            ensure!(
                !request.rename.contains_key(new),
                InvalidInput,
                "rename {new:?} first, and {name:?} in another call"
            );
            self.rename(self.path(name), new).map_err(|cause| cause.in_column(name))?;
        }
        for definition in &request.add {
            // The id of a dropped column is never used again, or its values would come back in the new one.
            let in_use = Field::all_ids(&self.old.fields).into_iter().map(i64::from);
            let next_id = in_use.chain(self.json["highestFieldId"].as_i64()).max().unwrap_or(-1) + 1;
            for field in column_list::parse_from(definition, next_id as i32)? {
                let path = if definition.trim_start().starts_with(['`', '"']) {
                    vec![field.name.clone()]
                } else {
                    self.path(&field.name)
                };
                self.add(path, &field).map_err(|cause| cause.in_column(&field.name))?;
            }
        }
        for definition in &request.retype {
            let [field] = &column_list::parse(definition)?[..] else {
                return Err(error!(InvalidInput, "a change of type takes one column, not {definition:?}"));
            };
            let states_nullability = definition.trim_end().to_ascii_uppercase().ends_with("NULL");
            self.retype(self.path(&field.name), field.data_type.clone(), states_nullability)
                .map_err(|cause| cause.in_column(&field.name))?;
        }
        Ok(())
    }

    /// A column whose own name holds dots comes before a field inside another.
    fn path(&self, name: &str) -> Path {
        let is_column = self.json["fields"].as_array().into_iter().flatten().any(|field| field["name"] == name);
        if is_column { vec![name.into()] } else { name.split('.').map(Into::into).collect() }
    }

    fn drop(&mut self, path: Path) -> Result<()> {
        self.ensure_not_among(&path, &["partitionKeys", "primaryKeys"])?;
        let (fields, name) = siblings(&mut self.json, &path)?;
        fields.remove(position(fields, name)?);
        ensure!(!fields.is_empty(), InvalidInput, "the last field cannot be dropped");
        self.changes.push(ColumnChange::Drop(path));
        Ok(())
    }

    fn rename(&mut self, path: Path, new: &str) -> Result<()> {
        self.ensure_not_among(&path, &["partitionKeys"])?;
        let (fields, name) = siblings(&mut self.json, &path)?;
        let at = position(fields, name)?;
        ensure!(!new.trim().is_empty(), InvalidInput, "its new name is blank");
        ensure!(position(fields, new).is_err(), InvalidInput, "there is a column {new:?} already");
        ensure!(!fields[at]["type"].to_string().contains("\"BLOB"), InvalidInput, "a BLOB column cannot be renamed");
        fields[at]["name"] = new.into();
        for key in
            self.json["primaryKeys"].as_array_mut().into_iter().flatten().filter(|key| path.len() == 1 && *key == name)
        {
            *key = new.into();
        }
        self.changes.push(ColumnChange::Rename(path, new.into()));
        Ok(())
    }

    fn add(&mut self, path: Path, field: &Field) -> Result<()> {
        ensure!(
            field.data_type.nullable,
            InvalidInput,
            "a new column cannot be NOT NULL, since the rows that exist lack it"
        );
        let goes_before_partition = path.len() == 1 && Options(self.old).is("add-column-before-partition", "true");
        let (fields, name) = siblings(&mut self.json, &path)?;
        ensure!(position(fields, name).is_err(), InvalidInput, "it exists already");
        let is_partition =
            |other: &Value| goes_before_partition && self.old.partition_keys.iter().any(|key| other["name"] == *key);
        let at = fields.iter().position(is_partition).unwrap_or(fields.len());
        fields.insert(at, json!({ "id": field.id, "name": name, "type": field.data_type.to_json() }));
        self.json["highestFieldId"] = json!(Field::all_ids(std::slice::from_ref(field)).into_iter().max());
        self.changes.push(ColumnChange::Add(path, field.data_type.clone()));
        Ok(())
    }

    fn retype(&mut self, path: Path, mut new: DataType, states_nullability: bool) -> Result<()> {
        self.ensure_not_among(&path, &["partitionKeys", "primaryKeys"])?;
        let stored = type_at(&mut self.json, &path)?;
        let old = DataType::from_json(stored, 0)?;
        new.nullable = if states_nullability { new.nullable } else { old.nullable };
        if !types::check_change(&old, &new, Options(self.old))? {
            let text = format!(
                "Stored values of {} are cast as they are read. One that does not fit {new} changes, or fails the read.",
                path.join(".")
            );
            self.notes.push(Note::new(NoteCode::ValuesMayNotFit, text));
        }
        *stored = new.to_json();
        self.changes.push(ColumnChange::Retype(path, new));
        Ok(())
    }

    fn ensure_not_among(&self, path: &Path, lists: &[&str]) -> Result<()> {
        let is_listed = |list: &&&str| {
            self.json[**list].as_array().is_some_and(|keys| path.len() == 1 && keys.iter().any(|key| *key == path[0]))
        };
        match lists.iter().find(is_listed) {
            Some(&"primaryKeys") => Err(error!(InvalidInput, "it is in the primary key")),
            Some(_) => Err(error!(InvalidInput, "the table is partitioned by it")),
            None => Ok(()),
        }
    }
}

impl ColumnChange {
    /// As a REST catalog takes it.
    pub(super) fn to_action(&self) -> Value {
        match self {
            Self::Drop(path) => json!({ "action": "dropColumn", "fieldNames": path }),
            Self::Rename(path, name) => json!({ "action": "renameColumn", "fieldNames": path, "newName": name }),
            Self::Add(path, new) => json!({ "action": "addColumn", "fieldNames": path, "dataType": new.to_json() }),
            Self::Retype(path, new) => {
                json!({ "action": "updateColumnType", "fieldNames": path, "newDataType": new.to_json(), "keepNullability": false })
            }
        }
    }
}

/// The type that a path leads to. The schema itself stands for the row of all columns.
fn type_at<'j>(mut json: &'j mut Value, path: &[String]) -> Result<&'j mut Value> {
    for name in path {
        json = match json["fields"].as_array().map(|fields| position(fields, name)) {
            Some(at) => &mut json["fields"][at?]["type"],
            None if matches!(&**name, "element" | "value") && !json[name].is_null() && !is_multiset(json) => {
                &mut json[name]
            }
            None => return Err(error!(InvalidInput, "there is no field {name:?} in it")),
        };
    }
    Ok(json)
}

fn is_multiset(json: &Value) -> bool {
    json["type"].as_str().is_some_and(|name| name.starts_with("MULTISET"))
}

/// The fields among which a path ends, and its last name.
fn siblings<'j, 'p>(schema: &'j mut Value, path: &'p Path) -> Result<(&'j mut Vec<Value>, &'p str)> {
    let (name, outer) = path.split_last().ok_or_else(|| error!(InvalidInput, "it has no name"))?;
    let fields = type_at(schema, outer)?.get_mut("fields").and_then(Value::as_array_mut);
    Ok((fields.ok_or_else(|| error!(InvalidInput, "{:?} is not a ROW", outer.join(".")))?, name))
}

fn position(fields: &[Value], name: &str) -> Result<usize> {
    fields
        .iter()
        .position(|field| field["name"] == name)
        .ok_or_else(|| error!(InvalidInput, "there is no column {name:?}"))
}
