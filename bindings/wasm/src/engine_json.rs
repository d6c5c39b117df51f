//! JSON text to a value by way of the engine's `JSON.parse`, for `shardroute/core`.
//!
//! That is slower than the core's own reader, which with its tables for exact floats would be a tenth of the download.

use alloc::{string::String, vec::Vec};

use shardroute::{
    Result,
    document::{Map, Value},
    limits,
};
use shardroute_core::document::Budget;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = JSON)]
    fn parse(text: &str) -> JsValue;

    #[wasm_bindgen(js_namespace = Array, js_name = isArray)]
    fn is_array(value: &JsValue) -> bool;

    #[wasm_bindgen(js_namespace = Object)]
    fn keys(object: &JsValue) -> JsValue;

    #[wasm_bindgen(js_namespace = Reflect, js_name = get)]
    fn field(object: &JsValue, name: &JsValue) -> JsValue;

    #[wasm_bindgen(js_namespace = Reflect, js_name = get)]
    fn item(array: &JsValue, index: usize) -> JsValue;

    #[wasm_bindgen(js_name = String)]
    fn text_of(value: &JsValue) -> String;
}

/// Reads what `JSON.stringify` wrote.
pub fn from_json(text: &str) -> Result<Value> {
    limits::TEXT.check(text.len())?;
    read(&parse(text), 0, &mut Budget::default())
}

fn read(value: &JsValue, depth: usize, budget: &mut Budget) -> Result<Value> {
    budget.spend(1, depth, 0)?;
    if !value.is_object() {
        return Ok(scalar(value));
    }
    if is_array(value) {
        let mut list = Vec::new();
        for item in items(value) {
            list.push(read(&item, depth + 1, budget)?);
        }
        return Ok(Value::Array(list));
    }
    let mut fields = Map::new();
    for name in items(&keys(value)) {
        fields.insert(text_of(&name), read(&field(value, &name), depth + 1, budget)?);
    }
    Ok(Value::Object(fields))
}

fn items(array: &JsValue) -> impl Iterator<Item = JsValue> {
    (0..).map(|index| item(array, index)).take_while(|item| !item.is_undefined())
}

fn scalar(value: &JsValue) -> Value {
    let text = text_of(value);
    match value.as_f64() {
        // A whole number is its digits, as to the core's reader. Past 2^53 that is not quite the float.
        Some(float) => {
            text.parse::<u64>().map(Value::from).or(text.parse::<i64>().map(Value::from)).unwrap_or(float.into())
        }
        None if value.is_string() => text.into(),
        None if value.is_null() => Value::Null,
        None => (text == "true").into(),
    }
}
