//! Hides the files in which the scan finds a stored secret, and remembers them for later sessions.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::cache::Cache;
use super::context::{ScanContext, ScanPhase, ScanSettings};
use super::files::Root;
use super::monitor::SecretMonitor;
use super::progress::Progress;
use super::project::scan_project;
use super::remembered::{read_remembered_files, remember_file};
use super::report::{check_repositories, scrub_error};
use crate::error::Result;
use crate::sandbox::paths::{LayoutBuilder, LayoutInputs};
use crate::sandbox::secret_detector::SecretDetector;
use crate::sandbox::walk::DirectoryIndex;
use crate::secret::sha256_hex;

/// For a directory above the project that `[exec]` opens.
const MAX_ENV_FILE_DEPTH: usize = 2;

/// Files found earlier are checked again, since the agent can remove the symlink or the repository that led to one.
///
/// Fails if a git repository contains a stored secret. Returns no monitor if no secret is stored.
pub fn hide_secret_files(
    builder: &mut LayoutBuilder,
    inputs: &LayoutInputs,
    settings: &ScanSettings,
    detector: &SecretDetector,
    index: &mut DirectoryIndex,
) -> Result<Option<SecretMonitor>> {
    if detector.secrets.is_empty() {
        return Ok(None);
    }
    let (layout, roots) = (&builder.layout, list_scan_roots(builder, inputs));
    let remembered = read_remembered_files(layout)?;
    // The working trees of a project share its state directory.
    let cache_name = format!("files-{}", &sha256_hex(inputs.project.as_os_str().as_bytes())[..16]);
    let cache_file = settings.cache_directory.join(cache_name);
    let (cache, progress) = (Cache::load(cache_file.clone()), Progress::new());
    let mut context = ScanContext { settings, detector, layout, phase: ScanPhase::BeforeRun, cache, progress };
    let result = scan_project(&mut context, index, &roots, &remembered)
        .and_then(|findings| check_repositories(settings, ScanPhase::BeforeRun, &findings).map(|()| findings));
    if result.is_err() {
        context.cache.retain_all();
    }
    context.cache.save();
    drop(context.progress);
    let findings = result.map_err(|error| scrub_error(detector, error))?;
    findings.unreadable_paths.iter().for_each(|path| builder.record_if_locked(path));
    for file in findings.secret_files {
        if !remembered.contains(&file) {
            remember_file(&builder.layout, &file)?;
        }
        builder.layout.notes.push(format!("hid the stored credentials in {}", file.display()));
        builder.layout.hidden.insert(file.clone());
        builder.layout.secret_files.insert(file);
    }
    Ok(Some(SecretMonitor { settings: settings.clone(), roots, cache_file }))
}

fn list_scan_roots(builder: &LayoutBuilder, inputs: &LayoutInputs) -> Vec<Root> {
    let (layout, project) = (&builder.layout, inputs.project);
    let outer_directories = || project.ancestors().skip(1).filter(|directory| layout.get_access(directory).is_some());
    let is_work_tree = |directory: &&Path| directory.join(".git").exists() && !builder.is_too_broad(directory);
    let mut trees = vec![project.to_owned()];
    trees.extend(outer_directories().filter(is_work_tree).map(Path::to_owned));
    let git_directory = inputs.repository.map(|repository| repository.common_directory.clone());
    trees.extend(git_directory.filter(|directory| layout.get_access(directory).is_some()));
    let outermost = outer_directories().last().map(|directory| (directory, MAX_ENV_FILE_DEPTH));
    let others = outermost.into_iter().chain([(layout.working_directory.as_path(), 0)]);
    let others = others.filter(|(directory, _)| !trees.iter().any(|tree| tree == directory));
    let mut roots: Vec<_> =
        others.map(|(directory, max_depth)| Root::EnvFiles { directory: directory.into(), max_depth }).collect();
    roots.extend(trees.into_iter().map(Root::Tree));
    roots
}
