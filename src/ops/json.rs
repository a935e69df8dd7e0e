//! Reads what a host in another language passes as JSON text.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Error, Result, error};

/// Reads any operation's options, or a [`Setting`](super::Setting). An error names the option that is unknown or wrong.
pub fn options_from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    // Everything is read from parsed JSON, so that each type's code exists once.
    let options = parse_object(text)?;
    let decode = |options: Map<String, Value>| T::deserialize(options);
    decode(options.clone()).map_err(|cause| explain(options, cause, &|options| decode(options).err()))
}

fn parse_object(text: &str) -> Result<Map<String, Value>> {
    match serde_json::from_slice(text.as_bytes()) {
        Ok(Value::Object(options)) => Ok(options),
        Ok(_) => Err(error!(InvalidInput, "options must be an object")),
        Err(cause) => Err(error!(InvalidInput, "the options are not valid JSON: {cause}").with_source(cause)),
    }
}

/// serde does not say which field it failed on. Every option has a default, so each can be tried by itself.
fn explain(
    options: Map<String, Value>,
    cause: serde_json::Error,
    fault_in: &dyn Fn(Map<String, Value>) -> Option<serde_json::Error>,
) -> Error {
    for (name, value) in options {
        let mut alone = Map::new();
        alone.insert(name.clone(), value);
        let Some(cause) = fault_in(alone) else { continue };
        let error = match cause.to_string().strip_prefix(&format!("unknown field `{name}`")) {
            None => error!(InvalidInput, "the option {name} is not valid: {cause}"),
            Some(rest) => {
                let unknown = error!(InvalidInput, "there is no option {name:?}");
                match rest.strip_prefix(", expected ") {
                    Some(known) => unknown.with_hint(format!("Use {known}.")),
                    None => unknown,
                }
            }
        };
        return error.with_source(cause);
    }
    error!(InvalidInput, "the options are not valid: {cause}").with_source(cause)
}

#[cfg(all(test, feature = "data"))]
mod tests {
    use super::*;
    use crate::ops::CompactOptions;
    use crate::{ErrorKind, ExpireOptions};

    #[test]
    fn a_bad_option_is_named() {
        for (text, expected) in [
            (r#"{"verfy":true,"verify":true}"#, r#"there is no option "verfy""#),
            (r#"{"verify":"yes"}"#, r#"the option verify is not valid: invalid type: string "yes""#),
            (r#"{"maxBytes":-1,"verify":true}"#, "the option maxBytes is not valid"),
            (r#"{"execution":{"batchRow":1}}"#, "the option execution is not valid: unknown field `batchRow`"),
            (r#"{"threads":0}"#, "the option threads is not valid"),
            ("[]", "options must be an object"),
        ] {
            let error = options_from_json::<CompactOptions>(text).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidInput);
            assert!(error.to_string().starts_with(expected), "{error}");
        }
        let error = options_from_json::<ExpireOptions>(r#"{"keep":1}"#).unwrap_err();
        assert!(error.hint().unwrap().contains("olderThanMillis"));
    }
}
