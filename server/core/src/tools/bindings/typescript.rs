//! The declarations that the web page's JavaScript is checked against.

use super::{Caller, Field, NOTICE, Type, assert_is_current, schemas};

#[test]
fn the_types_of_the_web_page_are_current() {
    let (results, types) = schemas::<crate::Error>(Caller::Web);
    let results = results.iter().map(|(name, it)| Field { name, kind: Type::of(it, &types), is_always_there: true });
    let mut text = format!("// {NOTICE}\n{}", declaration("Results", &Type::Object(results.collect())));
    for (name, schema) in &types {
        text += &declaration(name, &Type::of(schema, &types));
    }
    assert_is_current("app/src/web/assets/types.d.ts", &text);
}

fn declaration(name: &str, kind: &Type) -> String {
    let body = match kind {
        Type::Object(fields) => format!("{{\n  {};\n}}", joined(fields, field, ";\n  ")),
        _ => expression(kind),
    };
    format!("\nexport type {name} = {body};\n")
}

fn expression(kind: &Type) -> String {
    match kind {
        Type::Plain("integer", _) => "number".to_owned(),
        Type::Named(name) | Type::Plain(name, _) => (*name).to_owned(),
        Type::Literal(text) => format!("{text:?}"),
        Type::Union(choices) => joined(choices, expression, " | "),
        Type::List(item) => format!("Array<{}>", expression(item)),
        Type::Tuple(items) => format!("[{}]", joined(items, expression, ", ")),
        Type::Map(_, value) => format!("Record<string, {}>", expression(value)),
        Type::Object(fields) => format!("{{ {} }}", joined(fields, field, "; ")),
    }
}

fn field(field: &Field) -> String {
    format!("{}{}: {}", field.name, if field.is_always_there { "" } else { "?" }, expression(&field.kind))
}

fn joined<Item>(items: &[Item], write: fn(&Item) -> String, between: &str) -> String {
    items.iter().map(write).collect::<Vec<_>>().join(between)
}
