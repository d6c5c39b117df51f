//! The part of JSON Schema that the results use. Anything else stops the generator.

use serde_json::{Map, Value};

pub struct Definition {
    pub name: String,
    pub doc: String,
    pub shape: Shape,
}

pub enum Shape {
    Record(Vec<Member>),
    Alias(Type),
}

pub struct Member {
    pub name: String,
    pub doc: String,
    pub required: bool,
    pub kind: Type,
}

#[derive(PartialEq)]
pub enum Type {
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    Text,
    /// As JSON.
    Literal(String),
    Named(String),
    List(Box<Type>),
    Map(Box<Type>),
    Union(Vec<Type>),
}

pub fn definitions(schemas: &Map<String, Value>) -> Vec<Definition> {
    let definition = |(name, schema): (&String, &Value)| {
        let shape = match schema["properties"].as_object() {
            Some(properties) => Shape::Record(properties.iter().map(|property| member(schema, property)).collect()),
            None => Shape::Alias(type_of(schema)),
        };
        Definition { name: name.clone(), doc: doc(schema), shape }
    };
    schemas.iter().map(definition).collect()
}

fn member(record: &Value, (name, schema): (&String, &Value)) -> Member {
    let required = record["required"].as_array().is_some_and(|required| required.iter().any(|field| field == name));
    let kind = match type_of(schema) {
        // A field that may be left out is left out in place of being null.
        Type::Union(types) if !required => union(types.into_iter().filter(|kind| *kind != Type::Null)),
        kind => kind,
    };
    Member { name: name.clone(), doc: doc(schema), required, kind }
}

/// The first paragraph, on one line.
fn doc(schema: &Value) -> String {
    schema["description"].as_str().and_then(|doc| doc.split("\n\n").next()).unwrap_or_default().replace('\n', " ")
}

fn type_of(schema: &Value) -> Type {
    if let Some(reference) = schema["$ref"].as_str() {
        return Type::Named(reference.trim_start_matches("#/$defs/").into());
    }
    if let Some(choices) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        return union(choices.iter().map(type_of));
    }
    if let Some(literals) = schema["enum"].as_array() {
        return union(literals.iter().map(|literal| Type::Literal(literal.to_string())));
    }
    match (schema.get("const"), &schema["type"]) {
        (Some(literal), _) => Type::Literal(literal.to_string()),
        (None, Value::Array(names)) => union(names.iter().map(|name| primitive(name, schema))),
        (None, Value::Null) => Type::Any,
        (None, name) => primitive(name, schema),
    }
}

fn primitive(name: &Value, schema: &Value) -> Type {
    match name.as_str() {
        Some("null") => Type::Null,
        Some("boolean") => Type::Boolean,
        Some("integer") => Type::Integer,
        Some("number") => Type::Number,
        Some("string") => Type::Text,
        Some("array") if schema.get("items").is_some() => Type::List(type_of(&schema["items"]).into()),
        Some("object") if schema.get("properties").is_none() => {
            Type::Map(type_of(&schema["additionalProperties"]).into())
        }
        _ => panic!("no type for {schema}; use a named struct"),
    }
}

fn union(types: impl Iterator<Item = Type>) -> Type {
    let mut types: Vec<_> = types.collect();
    if types.len() == 1 { types.remove(0) } else { Type::Union(types) }
}
