//! The definitions as `TypedDict`s.

use crate::{
    NOTICE,
    model::{Definition, Member, Shape, Type},
};

pub fn module(definitions: &[Definition]) -> String {
    let body: String = definitions.iter().map(definition).collect();
    format!(
        "\"\"\"The shapes of shardroute's results.\n\n{NOTICE}\n\"\"\"\n\n# fmt: off\n# ruff: noqa: E501\n\n\
         from typing import Any, Literal, NotRequired, TypeAlias, TypedDict\n{body}"
    )
}

fn definition(Definition { name, doc, shape }: &Definition) -> String {
    let each = |members: &[Member], line: fn(&Member) -> String| members.iter().map(line).collect::<String>();
    match shape {
        Shape::Alias(kind) => format!("\n\n{name}: TypeAlias = {}\n\"\"\"{doc}\"\"\"\n", annotation(kind)),
        // A keyword cannot be the name of a class's field.
        Shape::Record(members) if members.iter().any(|member| member.name == "from") => {
            let fields =
                each(members, |member| format!("    \"{}\": {},  # {}\n", member.name, field(member), member.doc));
            format!("\n\n{name} = TypedDict(\"{name}\", {{\n{fields}}})\n\"\"\"{doc}\"\"\"\n")
        }
        Shape::Record(members) => {
            let fields = each(members, |member| {
                format!("    {}: {}\n    \"\"\"{} \"\"\"\n", member.name, field(member), member.doc)
            });
            format!("\n\nclass {name}(TypedDict):\n    \"\"\"{doc}\"\"\"\n\n{}", fields.replace(". \"\"\"", ".\"\"\""))
        }
    }
}

fn field(member: &Member) -> String {
    let annotation = annotation(&member.kind);
    if member.required { annotation } else { format!("NotRequired[{annotation}]") }
}

/// In quotes if it names a type, which may be defined further down.
fn annotation(kind: &Type) -> String {
    if names_a_type(kind) { format!("\"{}\"", expression(kind)) } else { expression(kind) }
}

fn names_a_type(kind: &Type) -> bool {
    match kind {
        Type::Named(_) => true,
        Type::List(inner) | Type::Map(inner) => names_a_type(inner),
        Type::Union(types) => types.iter().any(names_a_type),
        _ => false,
    }
}

fn expression(kind: &Type) -> String {
    match kind {
        Type::Any => "Any".into(),
        Type::Null => "None".into(),
        Type::Boolean => "bool".into(),
        Type::Integer => "int".into(),
        Type::Number => "float".into(),
        Type::Text => "str".into(),
        Type::Literal(literal) => format!("Literal[{literal}]"),
        Type::Named(name) => name.clone(),
        Type::List(item) => format!("list[{}]", expression(item)),
        Type::Map(value) => format!("dict[str, {}]", expression(value)),
        Type::Union(types) => {
            types.iter().map(expression).collect::<Vec<_>>().join(" | ").replace("] | Literal[", ", ")
        }
    }
}
