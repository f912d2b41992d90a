//! Writes the types of the Python package and of the web page from those of the registry's results.
//!
//! Its tests fail where a file is stale. `UPDATE_SNAPSHOTS=1 cargo test -p dreamkeep-core bindings` writes them anew.

mod python;
mod typescript;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::call::Caller;
use super::registry::REGISTRY;

const NOTICE: &str = "Generated from the Rust types by server/core/src/tools/bindings. Do not edit.";

/// JSON Schemas, by name.
type Schemas = Map<String, Value>;

/// The result of each of `caller`'s calls, and the types that these and `Extra` refer to.
fn schemas<Extra: schemars::JsonSchema>(caller: Caller) -> (Schemas, Schemas) {
    let mut generator = SchemaSettings::default().for_serialize().into_generator();
    generator.subschema_for::<Extra>();
    let calls = REGISTRY.iter().filter(|call| call.callers.contains(&caller));
    let results = calls.map(|call| (call.name.to_owned(), (call.result)(&mut generator).to_value())).collect();
    let mut types = generator.take_definitions(false);
    types.sort_keys();
    (results, types)
}

/// The part of JSON Schema that our types use.
enum Type<'a> {
    Named(&'a str),
    /// A JSON type, and the format of a string.
    Plain(&'a str, Option<&'a str>),
    Literal(&'a str),
    Union(Vec<Type<'a>>),
    List(Box<Type<'a>>),
    Tuple(Vec<Type<'a>>),
    /// The keys are strings, or values of the enum that is named.
    Map(Option<&'a str>, Box<Type<'a>>),
    Object(Vec<Field<'a>>),
}

struct Field<'a> {
    name: &'a str,
    kind: Type<'a>,
    is_always_there: bool,
}

impl<'a> Type<'a> {
    fn of(schema: &'a Value, types: &'a Schemas) -> Self {
        let each = |key: &str| schema[key].as_array().into_iter().flatten();
        if let Some(reference) = schema["$ref"].as_str() {
            return Self::Named(reference.trim_start_matches("#/$defs/"));
        }
        let literals = each("enum").chain(schema.get("const")).map(|name| Self::Literal(name.as_str().unwrap()));
        let mut choices: Vec<Self> = literals.collect();
        for choice in each("oneOf").chain(each("anyOf")) {
            match Self::of(choice, types) {
                Self::Union(inner) => choices.extend(inner),
                single => choices.push(single),
            }
        }
        if !choices.is_empty() {
            return Self::Union(choices);
        }
        match schema["type"].as_str() {
            Some(kind) => Self::of_kind(kind, schema, types),
            None if schema["type"].is_array() => {
                Self::Union(each("type").map(|kind| Self::of_kind(kind.as_str().unwrap(), schema, types)).collect())
            }
            None => panic!("no type can be written for {schema}"),
        }
    }

    fn of_kind(kind: &'a str, schema: &'a Value, types: &'a Schemas) -> Self {
        let of = |schema| Self::of(schema, types);
        match (kind, schema["prefixItems"].as_array(), schema["properties"].as_object()) {
            ("array", Some(items), _) => Self::Tuple(items.iter().map(of).collect()),
            ("array", None, _) => Self::List(of(&schema["items"]).into()),
            ("object", _, None) => Self::Map(None, of(&schema["additionalProperties"]).into()),
            // A map whose keys are an enum's values comes as an object with one field for each.
            ("object", _, Some(fields)) if schema["additionalProperties"] == false => {
                let is_key = |name: &Value| name.as_str().is_some_and(|name| fields.contains_key(name));
                let keys = types.iter().find(|(_, it)| it["enum"].as_array().is_some_and(|all| all.iter().all(is_key)));
                Self::Map(keys.map(|(name, _)| name.as_str()), of(fields.values().next().unwrap()).into())
            }
            ("object", _, Some(fields)) => {
                let required = || schema["required"].as_array().into_iter().flatten();
                let field = |(name, kind): (&'a String, _)| Field {
                    name,
                    kind: of(kind),
                    is_always_there: required().any(|it| it == name),
                };
                Self::Object(fields.iter().map(field).collect())
            }
            _ => Self::Plain(kind, schema["format"].as_str()),
        }
    }
}

fn assert_is_current(path: &str, current: &str) {
    let path = format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, current).unwrap();
    }
    let saved = std::fs::read_to_string(&path).unwrap();
    assert!(saved.lines().eq(current.lines()), "{path} is stale; UPDATE_SNAPSHOTS=1 writes it anew");
}
