//! Walks the file beside its schema, so that a key added to the config types is checked with no work here.

use std::fmt::Display;
use std::net::SocketAddr;
use std::ops::Range;
use std::str::FromStr;

use serde_json::{Map, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::finding::{Finding, Findings, KeyPath};
use super::secrets;
use crate::config::schema::{MAX_NAME_LENGTH, build_annotated_schema};
use crate::config::{EgressRule, GitUrl, Period, Rate};
use crate::credential::provider::Reference;
use crate::pattern::Pattern;
use crate::text::{clip, closest};
use crate::url::{Authority, HostPattern, Url};

const USE_A_REFERENCE: &str = "take it out, and revoke it if this file was ever shared; a connector gets its secret \
    from `credential = \"env:NAME\"`, `\"file:PATH\"`, `\"cmd:COMMAND\"`, or the `enc:` value that \
    `muse secret encrypt` prints";

type Node<'a> = Spanned<DeValue<'a>>;

/// The values that passed, and what was wrong with the others.
pub fn check(document: &Node) -> (Value, Findings) {
    let schema = build_annotated_schema();
    let mut walk = Walk { definitions: &schema["definitions"], path: Vec::new(), findings: Findings::default() };
    (walk.value(document, &schema).unwrap_or_default(), walk.findings)
}

/// As the file would write it, without the indices of lists.
pub fn dotted(path: &[String]) -> String {
    let keys = path.iter().enumerate().filter(|(depth, key)| *depth < 2 || key.parse::<usize>().is_err());
    keys.map(|(_, key)| clip(key, MAX_NAME_LENGTH)).collect::<Vec<_>>().join(".")
}

struct Walk<'s> {
    definitions: &'s Value,
    path: KeyPath,
    findings: Findings,
}

impl<'s> Walk<'s> {
    fn value(&mut self, node: &Node, schema: &'s Value) -> Option<Value> {
        let schema = self.resolve(schema);
        let name = dotted(&self.path);
        if let Some(what) = node.get_ref().as_str().and_then(secrets::held_by) {
            return self.refuse_unseen(node.span(), format!("{name} holds {what}"), USE_A_REFERENCE);
        }
        let choices = choices(schema);
        let expected = match schema["type"].as_str() {
            Some(expected) => expected,
            None if choices.is_empty() => "object",
            None => "string",
        };
        match (node.get_ref(), expected) {
            (DeValue::Table(table), "object") => self.table(table, node.span(), schema),
            (DeValue::Array(items), "array") => {
                let items = items.iter().enumerate();
                Some(
                    items.filter_map(|(at, item)| self.inside(at, |walk| walk.value(item, &schema["items"]))).collect(),
                )
            }
            (DeValue::String(text), "string") if choices.is_empty() => match parse(&schema["format"], text) {
                Ok(()) => Some(text.as_ref().into()),
                Err(help) if schema["format"] == "reference" => {
                    self.refuse_unseen(node.span(), format!("{name} is not a reference to a secret"), help)
                }
                Err(help) => self.refuse(node.span(), format!("{name} is not valid"), help),
            },
            (DeValue::String(text), "string") => self.choice(text, node.span(), &choices).map(|_| text.as_ref().into()),
            (DeValue::Boolean(flag), "boolean") => Some((*flag).into()),
            (DeValue::Integer(number), "integer" | "number") => {
                let number = i64::from_str_radix(number.as_str(), number.radix()).ok();
                self.number(number.map(Value::from), node.span(), schema)
            }
            (DeValue::Float(number), "number") => {
                self.number(number.as_str().parse::<f64>().ok().map(Value::from), node.span(), schema)
            }
            (found, _) => {
                let help = format!("write {}", example(expected, schema, &choices));
                self.refuse_unseen(
                    node.span(),
                    format!("{name} holds a value of the wrong type: {}", found.type_str()),
                    help,
                )
            }
        }
    }

    fn table(&mut self, table: &DeTable, span: Range<usize>, schema: &'s Value) -> Option<Value> {
        let schema = match schema["oneOf"].as_array() {
            Some(kinds) => self.kind(table, span.clone(), kinds).or_else(|| {
                table.iter().filter(|(key, _)| key.get_ref() != "kind").for_each(|(_, node)| self.hide_values(node));
                None
            })?,
            None => schema,
        };
        let known: Vec<&str> =
            schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
        let mut sound = Map::new();
        for (key, node) in table {
            let text = key.get_ref().as_ref();
            let inner =
                schema["properties"].get(text).or(Some(&schema["additionalProperties"]).filter(|any| any.is_object()));
            let checked = self.inside(text, |walk| match inner {
                None => walk.unknown_key(text, key.span(), node, &known),
                Some(_) if schema["propertyNames"].get("not").is_some() && secrets::is_secret_name(text) => {
                    walk.inline_secret(key.span(), node)
                }
                Some(inner) => {
                    if let Err(help) = parse(&schema["propertyNames"]["format"], text) {
                        walk.refuse::<()>(key.span(), format!("the name {} is not valid", dotted(&walk.path)), help);
                    }
                    walk.value(node, inner)
                }
            });
            sound.extend(checked.map(|value| (text.to_owned(), value)));
        }
        for key in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let is_misspelt =
                || table.keys().any(|written| closest(written.get_ref(), known.iter().copied()) == Some(key));
            if !table.contains_key(key) && !is_misspelt() {
                let about = schema["properties"][key]["description"].as_str().unwrap_or_default();
                self.refuse::<()>(
                    span.clone(),
                    format!("{} has no `{key}`", dotted(&self.path)),
                    format!("add it. {about}"),
                );
            }
        }
        Some(sound.into())
    }

    /// The schema that the table's `kind` selects.
    fn kind(&mut self, table: &DeTable, span: Range<usize>, kinds: &'s [Value]) -> Option<&'s Value> {
        let names: Vec<_> = kinds.iter().filter_map(|kind| kind["properties"]["kind"]["const"].as_str()).collect();
        let Some(written) = table.get("kind") else {
            return self.refuse(
                span,
                format!("{} has no `kind`", dotted(&self.path)),
                format!("add one: {}", one_of(&names)),
            );
        };
        let text = written.get_ref().as_str().unwrap_or_default();
        kinds.get(self.inside("kind", |walk| walk.choice(text, written.span(), &names))?)
    }

    fn choice(&mut self, text: &str, span: Range<usize>, choices: &[&str]) -> Option<usize> {
        choices.iter().position(|choice| *choice == text).or_else(|| {
            let help = match closest(&clip(text, MAX_NAME_LENGTH), choices.iter().copied()) {
                Some(meant) => format!("did you mean \"{meant}\"?"),
                None => format!("write {}", one_of(choices)),
            };
            self.refuse(span, format!("{} has an unknown value", dotted(&self.path)), help)
        })
    }

    fn number(&mut self, number: Option<Value>, span: Range<usize>, schema: &Value) -> Option<Value> {
        let (least, most) = (schema["minimum"].as_f64(), schema["maximum"].as_f64());
        let fits = |size: f64| least.is_none_or(|least| size >= least) && most.is_none_or(|most| size <= most);
        number.filter(|number| number.as_f64().is_some_and(fits)).or_else(|| {
            let help = match (least, most) {
                (Some(least), Some(most)) => format!("write a number from {least} to {most}"),
                (Some(least), None) => format!("write {least} or more"),
                _ => "write a finite number".to_owned(),
            };
            self.refuse(span, format!("{} is out of range", dotted(&self.path)), help)
        })
    }

    fn unknown_key(&mut self, key: &str, span: Range<usize>, node: &Node, known: &[&str]) -> Option<Value> {
        if secrets::is_secret_name(key) && !node.get_ref().is_table() {
            return self.inline_secret(span, node);
        }
        // Under a key that muse doesn't know, any value may be a secret.
        self.hide_values(node);
        let help = match closest(&clip(key, MAX_NAME_LENGTH), known.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the keys here are {}", known.join(", ")),
        };
        self.refuse(span, format!("unknown key {}", dotted(&self.path)), help)
    }

    fn inline_secret(&mut self, span: Range<usize>, node: &Node) -> Option<Value> {
        self.hide_values(node);
        self.refuse(span, format!("{} would put a secret in this file", dotted(&self.path)), USE_A_REFERENCE)
    }

    fn hide_values(&mut self, node: &Node) {
        match node.get_ref() {
            DeValue::Table(table) => table.values().for_each(|node| self.hide_values(node)),
            DeValue::Array(items) => items.iter().for_each(|node| self.hide_values(node)),
            _ => self.findings.hidden.push(node.span()),
        }
    }

    fn refuse<T>(&mut self, span: Range<usize>, message: String, help: impl Into<String>) -> Option<T> {
        self.findings.list.push(Finding { path: self.path.clone(), span, message, help: Some(help.into()) });
        None
    }

    fn refuse_unseen<T>(&mut self, span: Range<usize>, message: String, help: impl Into<String>) -> Option<T> {
        self.findings.hidden.push(span.clone());
        self.refuse(span, message, help)
    }

    fn inside<T>(&mut self, key: impl ToString, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(key.to_string());
        let outcome = visit(self);
        self.path.pop();
        outcome
    }

    fn resolve(&self, schema: &'s Value) -> &'s Value {
        match (schema["$ref"].as_str(), schema["allOf"].get(0)) {
            (Some(reference), _) => self.resolve(&self.definitions[reference.trim_start_matches("#/definitions/")]),
            (None, Some(only)) => self.resolve(only),
            (None, None) => schema,
        }
    }
}

/// Runs the parser of the type that `format` names.
fn parse(format: &Value, text: &str) -> Result<(), String> {
    fn with<T: FromStr<Err: Display>>(text: &str) -> Result<(), String> {
        text.parse::<T>().map(drop).map_err(|why| why.to_string())
    }
    let is_name = text.len() <= MAX_NAME_LENGTH
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    match format.as_str().unwrap_or_default() {
        "name" if !is_name => Err(format!("write up to {MAX_NAME_LENGTH} ASCII letters, digits, `-`, `_` and `.`")),
        "reference" => with::<Reference>(text),
        "period" => with::<Period>(text),
        "rate" => with::<Rate>(text),
        "rule" => with::<Pattern>(text),
        "http-url" => with::<Url>(text),
        "git-url" => with::<GitUrl>(text),
        "authority" => with::<Authority>(text),
        "host-pattern" => with::<HostPattern>(text),
        "egress-rule" => with::<EgressRule>(text),
        "socket-address" => {
            with::<SocketAddr>(text).map_err(|_| "write an address and a port, as in `10.0.0.5:443`".into())
        }
        _ => Ok(()),
    }
}

/// The words that a schema allows, if it allows only some.
fn choices(schema: &Value) -> Vec<&str> {
    let listed = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const")).filter_map(Value::as_str);
    listed.chain(schema["oneOf"].as_array().into_iter().flatten().flat_map(choices)).collect()
}

fn one_of(choices: &[&str]) -> String {
    format!("one of \"{}\"", choices.join("\", \""))
}

fn example(expected: &str, schema: &Value, choices: &[&str]) -> String {
    match expected {
        _ if !choices.is_empty() => return one_of(choices),
        "string" if schema["format"] == "period" => "a length of time in quotes, as in \"30s\" or \"5m\"",
        "string" => "text in double quotes",
        "array" => "a list in square brackets, even of one item",
        "boolean" => "true or false, without quotes",
        "integer" => "a whole number, without quotes",
        "number" => "a number, without quotes",
        _ => "a table: a `[heading]` in single brackets, with its keys below it",
    }
    .into()
}
