//! Each check reports a violation that is added to a small, valid crate.

use std::collections::BTreeSet;
use std::fs;

use super::import_graph::ImportGraph;
use super::{UNSAFE_MODULES, parse_layers};

const MODULE_TABLE: &str = "Text about `other`.

| Module | Job |
|---|---|
| `cli` | calls `sandbox` |
| `sandbox` | isolates |
| `text`, `error` | leaves |

| `unrelated` | another table |
";

const VALID_CRATE: [(&str, &str); 7] = [
    ("lib.rs", "pub mod cli; pub mod error; pub mod sandbox; pub mod text;"),
    ("cli.rs", "use crate::sandbox::Policy; pub struct Arguments(Policy); pub fn run_command() {}"),
    ("sandbox/mod.rs", "#![allow(unsafe_code)] mod backend; mod policy; pub use backend::*; pub use policy::Policy;"),
    ("sandbox/backend.rs", "use super::Policy; pub struct Backend(Policy);"),
    ("sandbox/policy.rs", "pub struct Policy(crate::error::Error);"),
    ("error.rs", "pub struct Error(crate::text::Line);"),
    ("text.rs", "pub struct Line;"),
];

/// Parses [`VALID_CRATE`] with `extra_source` appended to the file `file_name`.
fn parse_crate_with(file_name: &str, extra_source: &str) -> ImportGraph {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("sandbox")).unwrap();
    for (name, source) in VALID_CRATE {
        let suffix = if name == file_name { extra_source } else { "" };
        fs::write(directory.path().join(name), format!("{source}\n{suffix}")).unwrap();
    }
    ImportGraph::parse(directory.path())
}

#[test]
fn layers_come_from_the_first_column_of_the_module_table() {
    assert_eq!(parse_layers(MODULE_TABLE), [vec!["cli"], vec!["sandbox"], vec!["text", "error"]]);
}

#[test]
fn comments_strings_and_test_modules_are_not_violations() {
    let extra_source = r#"/// crate::cli::Arguments, unsafe_code
        const NAME: &str = "crate::cli::Arguments, unsafe_code";
        #[cfg(test)] mod tests { use crate::cli::Arguments; }"#;
    let graph = parse_crate_with("text.rs", extra_source);
    assert_eq!(graph.find_upward_imports(&parse_layers(MODULE_TABLE)), []);
    assert_eq!(graph.find_cycles(), BTreeSet::new());
    assert_eq!(graph.find_defining_module_roots(), [""; 0]);
    assert_eq!(graph.find_unsafe_files(&UNSAFE_MODULES), [""; 0]);
}

#[test]
fn an_upward_import_is_found_in_every_syntax() {
    for extra_source in [
        "use crate::cli::Arguments;",
        "use crate::{error, cli::{self as top, Arguments as Renamed}};",
        "use super::super::cli::Arguments;",
        "use crate::cli::*; struct Wrapper(Arguments);",
        "fn call() { crate::cli::run_command() }",
        r#"fn call() { println!("{:?}", crate::cli::run_command()) }"#,
    ] {
        let graph = parse_crate_with("sandbox/policy.rs", extra_source);
        let expected = [("sandbox/policy.rs", "cli.rs")];
        assert_eq!(graph.find_upward_imports(&parse_layers(MODULE_TABLE)), expected, "{extra_source}");
    }
}

#[test]
fn an_import_of_a_module_missing_from_the_table_is_upward() {
    let layers = parse_layers(&MODULE_TABLE.replace("`text`, ", ""));
    assert_eq!(parse_crate_with("text.rs", "").find_upward_imports(&layers), [("error.rs", "text.rs")]);
}

#[test]
fn a_cycle_is_found_between_leaves_through_reexports_and_through_inherent_methods() {
    let sandbox_cycle = ["sandbox/backend.rs", "sandbox/policy.rs"];
    for (file_name, extra_source, expected) in [
        ("text.rs", "use crate::error::Error;", ["error.rs", "text.rs"]),
        ("sandbox/policy.rs", "use super::Backend;", sandbox_cycle),
        ("sandbox/backend.rs", "impl Policy { fn enforce(&self) {} }", sandbox_cycle),
    ] {
        let graph = parse_crate_with(file_name, extra_source);
        assert_eq!(graph.find_cycles(), BTreeSet::from([expected.to_vec()]), "{extra_source}");
    }
}

#[test]
fn a_definition_in_a_mod_file_is_found() {
    for extra_source in ["fn helper() {}", "const LIMIT: u8 = 1;", "struct State;", "impl Policy {}", "mod inline {}"] {
        let graph = parse_crate_with("sandbox/mod.rs", extra_source);
        assert_eq!(graph.find_defining_module_roots(), ["sandbox/mod.rs"], "{extra_source}");
    }
}

#[test]
fn allowing_unsafe_code_in_another_module_is_found() {
    for (file_name, extra_source) in [
        ("text.rs", "#[allow(unsafe_code)] fn call() {}"),
        ("text.rs", "fn call() { #[expect(unused, unsafe_code)] unsafe {} }"),
        ("cli.rs", "#[cfg_attr(unix, allow(unsafe_code))] fn call() {}"),
        ("lib.rs", "#[allow(unsafe_code)] mod inline {}"),
    ] {
        assert_eq!(parse_crate_with(file_name, extra_source).find_unsafe_files(&UNSAFE_MODULES), [file_name]);
    }
}
