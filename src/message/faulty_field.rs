//! Finds the field that a message's JSON was refused for, which serde does not say.
//!
//! Fields and items are read in order. So at each depth, the one at fault is the last that must stay for the same failure.

use serde_json::Value;

/// A path such as `dataIncrement.newFiles[0].bytes`. It is empty if the message as a whole is at fault.
pub(super) fn path_to_fault(message: &Value, fails_alike: &dyn Fn(&Value) -> bool) -> String {
    let mut message = message.clone();
    let mut pointer = String::new();
    let mut path = String::new();
    loop {
        let names: Vec<String> = match message.pointer(&pointer) {
            Some(Value::Object(fields)) => fields.keys().cloned().collect(),
            Some(Value::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
            _ => return path,
        };
        let counts = Vec::from_iter(0..names.len());
        let needed = counts.partition_point(|count| !fails_alike(&cut(&message, &pointer, *count)));
        let Some(name) = names[..needed].last() else { return path };
        message = cut(&message, &pointer, needed);
        path = match message.pointer(&pointer) {
            Some(Value::Array(_)) => format!("{path}[{name}]"),
            _ if path.is_empty() => name.clone(),
            _ => format!("{path}.{name}"),
        };
        pointer = format!("{pointer}/{name}");
    }
}

/// The message with only the first so many fields or items at `pointer`.
fn cut(message: &Value, pointer: &str, count: usize) -> Value {
    let mut message = message.clone();
    let mut staying = 0..count;
    match message.pointer_mut(pointer) {
        Some(Value::Object(fields)) => fields.retain(|_, _| staying.next().is_some()),
        Some(Value::Array(items)) => items.truncate(count),
        _ => {}
    }
    message
}
