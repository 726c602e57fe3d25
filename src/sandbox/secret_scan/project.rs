//! One pass over the project: its files, then its object stores, then the other files in those stores.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::context::ScanContext;
use super::files::{Root, scan_files};
use super::objects::{StoreFinding, scan_object_stores};
use crate::error::Result;
use crate::sandbox::walk::DirectoryIndex;

#[derive(Default)]
pub struct ProjectFindings {
    /// Canonical.
    pub secret_files: BTreeSet<PathBuf>,
    /// Paths for which permission was denied.
    pub unreadable_paths: Vec<PathBuf>,
    pub stores: Vec<StoreFinding>,
}

/// Scans `roots`, and `remembered` files wherever they are.
pub fn scan_project(
    context: &mut ScanContext,
    index: &mut DirectoryIndex,
    roots: &[Root],
    remembered: &BTreeSet<PathBuf>,
) -> Result<ProjectFindings> {
    let (mut findings, mut visited_stores) = (ProjectFindings::default(), BTreeSet::new());
    let mut files = scan_files(context, index, roots, remembered)?;
    loop {
        findings.secret_files.append(&mut files.secret_files);
        findings.unreadable_paths.append(&mut files.unreadable_paths);
        let (stores, other_paths) = scan_object_stores(context, files.object_stores, &mut visited_stores);
        findings.stores.extend(stores);
        if other_paths.is_empty() {
            return Ok(findings);
        }
        let roots = Vec::from_iter(other_paths.into_iter().map(Root::Entry));
        files = scan_files(context, index, &roots, &BTreeSet::new())?;
    }
}
