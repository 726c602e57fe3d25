//! Runs the checks, and merges their findings into one error.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::finding::{Finding, Findings, KeyPath};
use super::{shape, snippet};
use crate::catalog::Catalog;
use crate::config::{Config, ConfigFile, ConnectorConfig, Integration, Problem};
use crate::error::{Error, Result};
use crate::text::closest;

const MAX_SHOWN: usize = 50;

/// The config in `file`, or an error that reports every mistake in it.
///
/// `find_problems` runs the checks of higher modules. It gets the values that have a valid shape, and whether all of
/// `[connectors]` is among them. The key paths that it returns start at the top of the file.
pub fn check_file(
    catalog: &Catalog,
    file: &ConfigFile,
    find_problems: impl FnOnce(&Config, bool) -> Vec<Problem>,
) -> Result<Config> {
    let (table, syntax_errors) = DeTable::parse_recoverable(&file.text);
    let document = Spanned::new(0..0, DeValue::Table(table.into_inner()));
    let (valid_values, mut findings) = shape::check(&document);
    let config = build_partial_config(&valid_values);
    let mut problems = config.find_table_problems();
    problems.extend(find_problems(&config, findings.list.iter().all(|finding| finding.path[0] != "connectors")));
    add_problems(catalog, problems, &document, &mut findings);
    add_syntax_errors(&file.text, &syntax_errors, &mut findings);
    if findings.list.is_empty() {
        match toml::from_str(&file.text) {
            Ok(config) => return Ok(config),
            Err(cause) => findings.list.push(Finding::from_toml_error(&cause)),
        }
    }
    findings.list.sort_by_key(|finding| finding.span.start);
    findings.list.dedup_by(|a, b| a.span == b.span && a.message == b.message);
    let count = match findings.list.len() {
        1 => "a mistake".to_owned(),
        count @ ..=MAX_SHOWN => format!("{count} mistakes"),
        count => format!("{count} mistakes, of which the first {MAX_SHOWN} are shown"),
    };
    let reports = findings.list.iter().take(MAX_SHOWN).map(|finding| snippet::report(file, finding, &findings.hidden));
    Err(Error { reports: reports.collect(), ..Error::usage(format!("{} has {count}", file.path.display())) })
}

/// One for each broken line. Nothing is known about such a line, so any of it but a key may be a secret.
fn add_syntax_errors(text: &str, errors: &[toml::de::Error], findings: &mut Findings) {
    let mut broken: Vec<_> = errors.iter().map(Finding::from_toml_error).collect();
    broken.sort_by_key(|finding| finding.span.start);
    let mut lines: Vec<Range<usize>> = Vec::new();
    broken.retain(|finding| {
        let is_first = lines.last().is_none_or(|line| finding.span.start > line.end);
        lines.extend(is_first.then(|| snippet::line_around(text, finding.span.start)));
        is_first
    });
    // After a line that isn't a whole `key = value`, the parser only guesses which table it is in.
    let lost = lines.iter().find(|line| snippet::key_of(&text[(*line).clone()]).is_none());
    findings.list.retain(|finding| {
        let at = finding.span.start;
        let Some(next) = lines.get(lines.partition_point(|line| line.end < at)) else { return lost.is_none() };
        // A table may only seem to lack what its broken line meant to give it.
        let is_about_its_table =
            || text[at..].starts_with('[') && finding.path.len() <= 2 && !text[at..next.start].contains("\n[");
        at < next.start && !is_about_its_table() && lost.is_none_or(|line| at < line.start)
    });
    for (finding, line) in broken.iter_mut().zip(lines) {
        let key = snippet::key_of(&text[line.clone()]);
        finding.help = Some(select_syntax_help(&text[line.clone()], &finding.message).into());
        findings.hidden.push(line.start + key.map_or(0, str::len)..line.end);
    }
    findings.list.extend(broken);
}

fn select_syntax_help(line: &str, message: &str) -> &'static str {
    if message.contains("duplicate") {
        "a key or a table may appear once: merge the two, or rename one"
    } else if line.contains(['“', '”', '‘', '’']) {
        "replace the curly quotes with straight ones: \"…\""
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{feff}', '\u{202f}']) {
        "this line holds a no-break or invisible space: type it again"
    } else if line.contains('\\') {
        "put text that has backslashes in single quotes: '…'"
    } else if message.contains("carriage return") {
        "save the file with LF or CRLF line endings"
    } else {
        "a line is `[table]` or `key = value`, and text goes in double quotes"
    }
}

/// The config that remains without the values of invalid shape.
fn build_partial_config(valid_values: &Value) -> Config {
    fn parse_tables<T: for<'de> Deserialize<'de>>(tables: &Value) -> std::collections::BTreeMap<String, T> {
        let tables = tables.as_object().into_iter().flatten();
        tables.filter_map(|(name, table)| Some((name.clone(), T::deserialize(table).ok()?))).collect()
    }
    Config {
        connectors: parse_tables::<ConnectorConfig>(&valid_values["connectors"]),
        integrations: parse_tables::<Integration>(&valid_values["integrations"]),
        egress: Deserialize::deserialize(&valid_values["egress"]).unwrap_or_default(),
        exec: Deserialize::deserialize(&valid_values["exec"]).unwrap_or_default(),
        ..Config::default()
    }
}

fn add_problems(catalog: &Catalog, mut problems: Vec<Problem>, document: &Spanned<DeValue>, findings: &mut Findings) {
    // A problem with a removed value, or with the table or list that held it, only repeats an earlier finding.
    let invalid_paths: std::collections::HashSet<_> =
        findings.list.iter().flat_map(|finding| (1..=finding.path.len()).map(|end| &finding.path[..end])).collect();
    let is_duplicate = |path: &KeyPath| {
        let list = path.split_last().filter(|(last, _)| last.parse::<usize>().is_ok()).map(|(_, list)| list);
        invalid_paths.contains(&path[..]) || list.is_some_and(|list| invalid_paths.contains(list))
    };
    // A typo in a kind's name is reported whatever else is wrong in its table.
    let declares_kind = |name: &str| {
        document.get_ref().get("connectors").and_then(|all| all.get_ref().get(name)?.get_ref().get("kind")).is_some()
    };
    let misspells_kind = |path: &KeyPath| match &path[..] {
        [table, name] if table == "connectors" && !declares_kind(name) => {
            catalog.get_kind(name).is_none() && closest(name, catalog.list_kind_names()).is_some()
        }
        _ => false,
    };
    problems.retain(|(path, _)| !is_duplicate(path) || misspells_kind(path));
    for (path, message) in problems {
        let span = find_span(document, &path);
        // These take names, and a common mistake is to give the value too.
        if path.iter().any(|key| matches!(key.as_str(), "header" | "username" | "env" | "pass_env")) {
            findings.hidden.push(span.clone());
        }
        findings.list.push(Finding { span, message: format!("{}: {message}", shape::dotted(&path)), path, help: None });
    }
}

/// The value at `path`, or else the nearest table that is there.
fn find_span(document: &Spanned<DeValue>, path: &[String]) -> Range<usize> {
    let mut found = document;
    for key in path {
        let item = || found.get_ref().get(key.parse::<usize>().ok()?);
        let Some(inner) = found.get_ref().get(key).or_else(item) else { break };
        found = inner;
    }
    found.span()
}
