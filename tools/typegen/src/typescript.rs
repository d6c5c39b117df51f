//! The definitions as TypeScript declarations.

use crate::{
    NOTICE,
    model::{Definition, Member, Shape, Type},
};

pub fn module(definitions: &[Definition]) -> String {
    format!(
        "// The shapes of shardroute's results.\n// {NOTICE}\n{}",
        definitions.iter().map(definition).collect::<String>()
    )
}

fn definition(Definition { name, doc, shape }: &Definition) -> String {
    let declaration = match shape {
        Shape::Alias(kind) => format!("type {name} = {};", expression(kind)),
        Shape::Record(members) => format!("interface {name} {{\n{}}}", members.iter().map(field).collect::<String>()),
    };
    format!("\n/** {doc} */\nexport {declaration}\n")
}

fn field(Member { name, doc, required, kind }: &Member) -> String {
    format!("  /** {doc} */\n  {name}{}: {};\n", if *required { "" } else { "?" }, expression(kind))
}

fn expression(kind: &Type) -> String {
    match kind {
        Type::Any => "unknown".into(),
        Type::Null => "null".into(),
        Type::Boolean => "boolean".into(),
        Type::Integer | Type::Number => "number".into(),
        Type::Text => "string".into(),
        Type::Literal(text) | Type::Named(text) => text.clone(),
        Type::List(item) if matches!(**item, Type::Union(_)) => format!("({})[]", expression(item)),
        Type::List(item) => format!("{}[]", expression(item)),
        Type::Map(value) => format!("Record<string, {}>", expression(value)),
        Type::Union(types) => types.iter().map(expression).collect::<Vec<_>>().join(" | "),
    }
}
