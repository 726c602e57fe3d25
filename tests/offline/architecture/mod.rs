//! The module structure that docs/architecture.md describes, checked on the parsed source.

mod import_graph;
mod violations;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::support::fixtures::manual::{get_repository_root, read_text};
use import_graph::ImportGraph;

const UNSAFE_MODULES: [&str; 2] = ["sandbox", "process"];

static SOURCE: LazyLock<ImportGraph> = LazyLock::new(|| ImportGraph::parse(&get_repository_root().join("src")));

/// The backticked names in the first column of each row of the table whose first heading is `Module`.
fn parse_layers(markdown: &str) -> Vec<Vec<String>> {
    let table = markdown.lines().skip_while(|line| !line.starts_with("| Module |"));
    let first_cells = table.skip(2).map_while(|row| row.strip_prefix('|')?.split('|').next());
    first_cells.map(|cell| cell.split('`').skip(1).step_by(2).map(String::from).collect()).collect()
}

fn read_layers() -> Vec<Vec<String>> {
    parse_layers(&read_text(&get_repository_root().join("docs/architecture.md")))
}

#[test]
fn the_module_table_lists_every_module_once() {
    let mut documented = read_layers().concat();
    documented.sort();
    assert_eq!(documented, Vec::from_iter(SOURCE.list_top_level_modules()));
}

#[test]
fn imports_point_down_the_layers() {
    assert_eq!(SOURCE.find_upward_imports(&read_layers()), []);
}

#[test]
fn no_files_form_an_import_cycle() {
    assert_eq!(SOURCE.find_cycles(), BTreeSet::new());
}

#[test]
fn mod_files_only_declare_and_reexport() {
    assert_eq!(SOURCE.find_defining_module_roots(), [""; 0]);
}

#[test]
fn only_sandbox_and_process_allow_unsafe_code() {
    let manifest: toml::Table = read_text(&get_repository_root().join("Cargo.toml")).parse().unwrap();
    assert_eq!(manifest["lints"]["rust"]["unsafe_code"].as_str(), Some("deny"));
    assert_eq!(SOURCE.find_unsafe_files(&UNSAFE_MODULES), [""; 0]);
    let binary = syn::parse_file(&read_text(&get_repository_root().join("src/main.rs"))).unwrap();
    assert!(!import_graph::has_unsafe_code_attribute(&binary), "src/main.rs allows unsafe_code");
}
