//! `kind = "file:PATH"`: a kind of the user's own, in the format of the built-in ones.

use std::path::Path;

use toml::{Table, Value};

use super::ConfigFile;
use crate::catalog::{KIND_FILE_PREFIX, Kind, Protocol, RouteCredential};
use crate::error::{Error, Result};
use crate::fs::resolve_real_path;
use crate::pattern::{Alias, Pattern};

/// The key of a connector's table under which the file's contents are stored.
pub(super) const DEFINITION_KEY: &str = "definition";
/// Each one applies to the results of those before it.
const MAX_ALIASES: usize = 12;

/// Stores in each connector table of `config` the kind file that it names. Returns those files.
pub(super) fn embed_kind_files(config: &mut Table, directory: &Path) -> Result<Vec<ConfigFile>> {
    let connectors = config.get_mut("connectors").and_then(Value::as_table_mut).into_iter().flatten();
    let mut files = Vec::new();
    for (name, table) in connectors.filter_map(|(name, table)| Some((name, table.as_table_mut()?))) {
        let kind_name = table.get("kind").and_then(Value::as_str).unwrap_or_default();
        let Some(path) = kind_name.strip_prefix(KIND_FILE_PREFIX) else { continue };
        let file = ConfigFile::read(&resolve_real_path(directory, Path::new(path))).map_err(|error| {
            Error::usage(format!("can't use the `kind` of the connector {name}: {error}"))
                .help("the path starts at the config file's directory; `muse connectors import` drafts a kind file")
        })?;
        table.insert(DEFINITION_KEY.into(), parse_kind_file(&file)?.into());
        files.push(file);
    }
    Ok(files)
}

fn parse_kind_file(file: &ConfigFile) -> Result<Table> {
    let path = file.path.display();
    let describe_error = |cause: toml::de::Error| {
        let line_number = file.text[..cause.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
        Error::usage(format!("{path}, line {line_number}: {}", cause.message()))
            .help("`muse connectors schema` describes each key")
    };
    match find_kind_problem(&toml::from_str(&file.text).map_err(describe_error)?) {
        Some(problem) => Err(Error::usage(format!("{path}: {problem}"))),
        None => file.text.parse().map_err(describe_error),
    }
}

fn find_kind_problem(kind: &Kind) -> Option<&'static str> {
    let has_built_in_route = kind.routes.iter().any(|api| {
        !matches!(api.protocol, Protocol::Rest | Protocol::Listed | Protocol::Git)
            || api.credential == RouteCredential::AgentLogin
    });
    let is_request = |pattern: &Pattern| !pattern.is_named() && !pattern.has_conditions();
    let is_name = |name: &String| !name.contains(['*', ':', ' ']) && name.parse::<Pattern>().is_ok();
    let problems = [
        (kind.routes.is_empty(), "add a `[[routes]]` table with the API's `url`"),
        (has_built_in_route, "a route's `protocol` is `rest`, `listed` or `git`, and it takes no agent's login"),
        (
            kind.workspaces || kind.google_credentials || kind.tenancy.is_some() || kind.oauth.is_some(),
            "`workspaces`, `google_credentials`, `tenancy` and `oauth` are for built-in kinds; remove them",
        ),
        (kind.aliases.len() > MAX_ALIASES, "it has more than 12 `aliases`; merge some with wildcards"),
        (
            !kind.aliases.iter().all(Alias::is_valid),
            "an alias has `of` and `also`, each `METHOD /path`, and `{N}` names a segment of `of`",
        ),
        (
            !kind.operations.iter().all(|(name, pattern)| is_name(name) && is_request(pattern)),
            "each entry of `operations` is a name without `*`, `:` or spaces, and a `METHOD /path`",
        ),
    ];
    problems.into_iter().find_map(|(is_present, problem)| is_present.then_some(problem))
}
