//! The JSON schema of `muse.toml`, for editors and for muse's own checks.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value, json};

use super::check::secrets::SECRET_NAME_ENDINGS;
use super::{Config, OrganisationPolicy};
use crate::catalog::{Catalog, KIND_FILE_PREFIX, Kind};

pub(super) const MAX_NAME_LENGTH: usize = 64;

/// The schema as it is published. Strict validators refuse a `format` that they don't know.
pub fn build_schema(catalog: &Catalog) -> Value {
    let mut schema = build_annotated_schema();
    let names: Vec<_> = catalog.list_kind_names().collect();
    schema["definitions"]["ConnectorConfig"]["properties"]["kind"]["anyOf"] =
        json!([{ "enum": names }, { "pattern": format!("^{KIND_FILE_PREFIX}.") }]);
    remove_formats(schema)
}

pub fn build_organisation_schema(catalog: &Catalog) -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(remove_null));
    let mut schema = settings.into_generator().into_root_schema_for::<OrganisationPolicy>().to_value();
    schema["properties"]["kinds"]["propertyNames"]["enum"] = catalog.list_kind_names().collect();
    remove_formats(schema)
}

pub fn build_kind_schema() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(remove_null));
    remove_formats(settings.into_generator().into_root_schema_for::<Kind>().to_value())
}

fn remove_formats(schema: Value) -> Value {
    let mut schema = Schema::try_from(schema).unwrap_or_default();
    RecursiveTransform(|schema: &mut Schema| drop(schema.remove("format"))).transform(&mut schema);
    schema.to_value()
}

/// Each `format` names the type whose parser judges that text.
pub(super) fn build_annotated_schema() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(remove_null));
    let mut schema = settings.into_generator().into_root_schema_for::<Config>().to_value();
    schema["title"] = super::FILE_NAME.into();
    for table in ["connectors", "integrations"] {
        let pattern = format!("^[A-Za-z0-9][A-Za-z0-9_.-]{{0,{}}}$", MAX_NAME_LENGTH - 1);
        schema["properties"][table]["propertyNames"] = json!({ "format": "name", "pattern": pattern });
    }
    let definitions = &mut schema["definitions"];
    definitions["Network"]["properties"]["resolve"]["propertyNames"] = json!({ "format": "authority" });
    definitions["Network"]["properties"]["resolve"]["additionalProperties"]["format"] = "socket-address".into();
    // The one table whose keys are free and whose values are any text.
    let variables = &mut definitions["Exec"]["properties"]["env"];
    variables["propertyNames"] = json!({ "not": { "pattern": build_secret_name_pattern() } });
    variables["additionalProperties"]["not"] = json!({ "pattern": "://[^/?#@\\s]*:[^/?#@\\s]+@" });
    schema
}

/// A schema's patterns have no flag for letter case.
fn build_secret_name_pattern() -> String {
    let any_case = |c: char| if c == '_' { "[_-]?".into() } else { format!("[{}{c}]", c.to_ascii_uppercase()) };
    let endings = SECRET_NAME_ENDINGS.map(|ending| ending.chars().map(any_case).collect::<String>());
    format!("({})$", endings.join("|"))
}

/// TOML has no null: an optional key is left out.
fn remove_null(schema: &mut Schema) {
    if let Some(default) = schema.get_mut("default") {
        if let Value::Object(table) = default {
            table.retain(|_, value| !value.is_null());
        } else if default.is_null() {
            schema.remove("default");
        }
    }
    if let Some(Value::Array(types)) = schema.get("type")
        && let [only, null] = &types[..]
        && null == "null"
    {
        schema.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(options)) = schema.get("anyOf")
        && let [only, null] = &options[..]
        && null["type"] == "null"
    {
        schema.insert("allOf".into(), json!([only]));
        schema.remove("anyOf");
    }
}
