//! The file indexes that a table asks for.

use std::f64::consts::LN_2;

use super::Options;
use crate::error::Result;
use crate::spec::schema::Schema;
use crate::spec::types::Kind;

#[derive(Debug)]
pub(crate) struct FileIndex {
    /// As the option gives it: a column, or `column[key]` for one key of a map.
    pub(crate) name: String,
    pub(crate) type_name: String,
    pub(crate) position: usize,
    pub(crate) map_key: Option<String>,
    /// Of the indexed values.
    pub(crate) kind: Kind,
    pub(crate) form: IndexForm,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum IndexForm {
    BloomFilter { bits: u32, hashes: u32 },
    Bitmap { version: u8, block_bytes: u64 },
}

/// New files do without these types of index. Readers then scan them.
const UNBUILT: [&str; 2] = ["file-index.bsi.columns", "file-index.range-bitmap.columns"];

pub(super) fn has_unbuilt(options: Options) -> bool {
    UNBUILT.iter().any(|key| options.text(key).is_some_and(|columns| !columns.is_empty()))
// A row sidecar repeats its file for lookups by row id, and readers do without.
|| options.is("data-evolution.row-sidecar.enabled", "true")
}

impl FileIndex {
    /// In the order of their names. Unknown types of index are refused.
    pub(super) fn all_of(schema: &Schema) -> Result<Vec<Self>> {
        let mut indexes = Vec::new();
        for (key, _) in
            schema.options.iter().filter(|(key, columns)| !columns.is_empty() && !UNBUILT.contains(&key.as_str()))
        {
            let Some(type_name) = key.strip_prefix("file-index.").and_then(|rest| rest.strip_suffix(".columns")) else {
                continue;
            };
            for name in Options(schema).names(key) {
                let index = Self::new(Options(schema), type_name, name)?.ok_or_else(|| Options(schema).refusal(key))?;
                let place =
                    indexes.binary_search_by(|known: &Self| (&*known.name, &*known.type_name).cmp(&(name, type_name)));
                if let Err(place) = place {
                    indexes.insert(place, index);
                }
            }
        }
        Ok(indexes)
    }

    /// `None` for an unknown type of index, or a column that it cannot cover.
    fn new(options: Options, type_name: &str, name: &str) -> Result<Option<Self>> {
        let nested = name.strip_suffix(']').and_then(|rest| rest.split_once('['));
        let (column, map_key) = nested.map_or((name, None), |(column, key)| (column, Some(key)));
        let Some(position) = options.0.fields.iter().position(|field| field.name == column) else { return Ok(None) };
        let kind = match (options.0.fields[position].kind(), map_key) {
            (Kind::Map(key, value), Some(_)) if key.kind.is_text() => &value.kind,
            (kind, None) => kind,
            _ => return Ok(None),
        };
        // A key's setting outranks its map's.
        let setting = |setting: &str| {
            let [own, of_map] = [name, column].map(|name| format!("file-index.{type_name}.{name}.{setting}"));
            if options.text(&own).is_some() { own } else { of_map }
        };
        let form = match type_name {
            _ if !kind.has_order() || matches!(kind, Kind::Decimal { .. }) => return Ok(None),
            "bloom-filter" if *kind != Kind::Boolean => bloom_filter(options, &setting("items"), &setting("fpp"))?,
            "bitmap" if !kind.is_binary() => IndexForm::Bitmap {
                // Java's default is 2, but its releases before 1.1 read only 1, and a table does not say who reads it.
                version: match options.number(&setting("version"))?.unwrap_or(1) {
                    version @ (1 | 2) => version,
                    _ => return Err(options.refusal(&setting("version"))),
                },
                block_bytes: options.size(&setting("index-block-size"))?.unwrap_or(16 << 10),
            },
            _ => return Ok(None),
        };
        Ok(Some(Self {
            name: name.into(),
            type_name: type_name.into(),
            position,
            map_key: map_key.map(Into::into),
            kind: kind.clone(),
            form,
        }))
    }
}

fn bloom_filter(options: Options, items_key: &str, rate_key: &str) -> Result<IndexForm> {
    let items = f64::from(options.number::<i32>(items_key)?.unwrap_or(1_000_000));
    let false_rate: f64 = options.fraction(rate_key)?.unwrap_or(0.1);
    if !(false_rate > 0.0 && false_rate <= 1.0) {
        return Err(options.refusal(rate_key));
    }
    let least_bits = -items * false_rate.ln() / (LN_2 * LN_2);
    if items < 1.0 || least_bits >= f64::from(i32::MAX - 8) {
        return Err(options.refusal(items_key));
    }
    let bits = least_bits as u32 / 8 * 8 + 8;
    Ok(IndexForm::BloomFilter { bits, hashes: (f64::from(bits) / items * LN_2).round().max(1.0) as u32 })
}
