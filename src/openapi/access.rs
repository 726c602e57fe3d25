//! Where a described API is, and how it takes its credential.

use serde_json::Value;

use super::description::{Description, list_elements, list_members};
use crate::url::Url;

pub struct Server {
    /// `None` if the description names no fixed HTTPS host, so that the connector needs a `base_url`.
    pub url: Option<Url>,
    pub path: String,
}

pub enum Authentication {
    Bearer,
    Basic,
    Header(String),
    Query(String),
}

pub fn find_server(description: &Description) -> Server {
    let root = &description.root;
    let template = match root["host"].as_str() {
        Some(host) => format!("https://{host}{}", root["basePath"].as_str().unwrap_or_default()),
        None => {
            let servers = || list_elements(&root["servers"]).filter_map(expand_server_url);
            let url = servers().find(|url| url.starts_with("https://")).or_else(|| servers().next());
            url.or_else(|| root["basePath"].as_str().map(Into::into)).unwrap_or_default()
        }
    };
    let after_scheme = template.split_once("//").map_or(&*template, |(_, rest)| rest);
    let path = after_scheme.find('/').map_or("", |index| &after_scheme[index..]).trim_end_matches('/');
    let is_fixed = template.starts_with("https://") && !template.contains('{');
    let path = if path.contains('{') { "" } else { path };
    Server { url: template.parse().ok().filter(|_| is_fixed), path: path.into() }
}

/// A variable in the host keeps its braces unless it is an enumeration: its default may be someone else's tenant.
fn expand_server_url(server: &Value) -> Option<String> {
    let mut url = server["url"].as_str()?.to_owned();
    for (name, variable) in list_members(&server["variables"]) {
        let placeholder = format!("{{{name}}}");
        let is_in_path = url.find(&placeholder).is_some_and(|index| url[..index].matches('/').count() > 2);
        if let Some(default) = variable["default"].as_str().filter(|_| is_in_path || variable["enum"].is_array()) {
            url = url.replace(&placeholder, default);
        }
    }
    Some(url)
}

/// The first supported scheme that the API as a whole requires, or else the first that it defines.
pub fn find_authentication(description: &Description) -> Option<Authentication> {
    let root = &description.root;
    let schemes = root.get("securityDefinitions").unwrap_or(&root["components"]["securitySchemes"]);
    let required = list_elements(&root["security"]).flat_map(list_members).map(|(name, _)| &schemes[name]);
    let candidates = required.chain(list_members(schemes).map(|(_, scheme)| scheme));
    candidates.filter_map(|scheme| description.resolve_reference(scheme)).find_map(parse_scheme)
}

fn parse_scheme(scheme: &Value) -> Option<Authentication> {
    let get_text = |key: &str| scheme[key].as_str().unwrap_or_default().to_ascii_lowercase();
    match (&*get_text("type"), &*get_text("scheme"), &*get_text("in")) {
        ("oauth2" | "openidconnect", ..) | ("http", "bearer", _) => Some(Authentication::Bearer),
        ("basic", ..) | ("http", "basic", _) => Some(Authentication::Basic),
        ("apikey", _, "header") => Some(Authentication::Header(get_text("name"))),
        ("apikey", _, "query") => Some(Authentication::Query(scheme["name"].as_str()?.into())),
        _ => None,
    }
}
