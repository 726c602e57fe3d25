//! Keeps the table and its tests in step.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::read_files_recursively;

#[test]
fn every_row_has_a_test_and_every_such_test_a_row() {
    let rows = include_str!("../../../docs/limits.md").lines().filter(|line| line.starts_with("| ")).skip(1);
    let mut listed = BTreeSet::new();
    for what in rows.map(|row| row.split(" | ").nth(1).unwrap()) {
        assert!(listed.insert(what), "two rows are about {what}");
    }
    let tests = read_files_recursively(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests"));
    let shown: BTreeSet<_> = tests.lines().filter_map(|line| line.strip_prefix("/// Limit: ")).collect();
    assert_eq!(listed.symmetric_difference(&shown).collect::<Vec<_>>(), [&""; 0]);
}
