//! A description's tree, without the parts that say nothing about access.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// Most of a large description's bytes.
const SKIPPED_KEYS: [&str; 4] = ["description", "example", "examples", "requestBody"];

/// Unlike `Value`, it accepts an integer beyond 64 bits, which published descriptions have as bounds.
pub struct Node(pub Value);

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor).map(Self)
    }
}

struct NodeVisitor;

macro_rules! visit_scalars {
    ($($method:ident($value:tt: $type:ty) => $result:expr;)+) => {
        $(fn $method<E>(self, $value: $type) -> Result<Value, E> {
            Ok($result.into())
        })+
    };
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    visit_scalars! {
        visit_bool(value: bool) => value;
        visit_i64(value: i64) => value;
        visit_u64(value: u64) => value;
        visit_i128(value: i128) => value as f64;
        visit_u128(value: u128) => value as f64;
        visit_f64(value: f64) => value;
        visit_str(value: &str) => value;
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| elements.next_element::<Node>().transpose()).map(|node| Ok(node?.0)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = members.next_key::<String>()? {
            if SKIPPED_KEYS.contains(&key.as_str()) {
                members.next_value::<IgnoredAny>()?;
            } else {
                object.insert(key, members.next_value::<Node>()?.0);
            }
        }
        Ok(object.into())
    }
}
