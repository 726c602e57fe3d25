//! The steps that precede a confined run: plan the layout, hide the files with secrets, start the guard.

use super::guard::{GuardInputs, ProjectGuard, is_inventory_name};
use super::paths::{Layout, LayoutInputs, filter_search_path, plan_layout};
use super::secret_detector::SecretDetector;
use super::secret_scan::{ScanSettings, SecretMonitor, hide_linked_secrets, hide_secret_files};
use super::walk::DirectoryIndex;
use crate::error::Result;

/// The scan and the guard share one [`DirectoryIndex`], so each directory of the project is listed once.
pub fn protect_project(
    inputs: &LayoutInputs,
    scan_settings: &ScanSettings,
    mut guard_inputs: GuardInputs,
    detector: &SecretDetector,
) -> Result<(Layout, ProjectGuard, Option<SecretMonitor>)> {
    let mut index = DirectoryIndex::new(is_inventory_name);
    let mut builder = plan_layout(inputs, detector)?;
    // The scan and the guard run git outside the sandbox.
    guard_inputs.search_path = filter_search_path(&builder.layout, &guard_inputs.search_path, "git");
    let scan_settings = &ScanSettings { search_path: guard_inputs.search_path.clone(), ..scan_settings.clone() };
    hide_linked_secrets(&mut builder, scan_settings, detector);
    let monitor = hide_secret_files(&mut builder, inputs, scan_settings, detector, &mut index)?;
    let mut layout = builder.finish_layout(inputs.project)?;
    let guard = ProjectGuard::start(guard_inputs, &mut layout, index)?;
    Ok((layout, guard, monitor))
}
