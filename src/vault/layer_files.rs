//! Finds the files of the other layers, and detects their changes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::catalog::Catalog;
use crate::connector::OrganisationLayer;
use crate::error::Result;
use crate::sync::lock;

const SYSTEM_POLICY_FILE: &str = "/etc/muse/policy.toml";
/// A file that doesn't exist is looked for this often, so that requests don't pay for layers that aren't there.
const ABSENCE_CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub struct LayerFiles {
    system_policy: WatchedFile,
    /// From `MUSE_ORG_POLICY`. It must exist.
    named_policy: Option<WatchedFile>,
    user_vault: Option<WatchedFile>,
}

impl LayerFiles {
    pub fn new(user_vault: Option<PathBuf>) -> Self {
        let named = std::env::var_os("MUSE_ORG_POLICY").filter(|path| !path.is_empty()).map(PathBuf::from);
        let named = named.map(|path| std::path::absolute(&path).unwrap_or(path));
        Self::with_paths(SYSTEM_POLICY_FILE.into(), named, user_vault)
    }

    fn with_paths(system_policy: PathBuf, named_policy: Option<PathBuf>, user_vault: Option<PathBuf>) -> Self {
        Self {
            named_policy: named_policy.filter(|path| *path != system_policy).map(WatchedFile::new),
            system_policy: WatchedFile::new(system_policy),
            user_vault: user_vault.map(WatchedFile::new),
        }
    }

    /// Changes whenever one of the files does. It costs one `stat` for each that exists.
    pub fn compute_fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (index, file) in self.list_files().enumerate() {
            file.read_version().inspect(|version| (index, version).hash(&mut hasher));
        }
        hasher.finish()
    }

    /// Makes the next check look for every file.
    pub fn forget_absences(&self) {
        self.list_files().for_each(|file| *lock(&file.absent_since) = None);
    }

    pub fn has_user_vault(&self) -> bool {
        self.user_vault.as_ref().is_some_and(|file| file.read_version().is_some())
    }

    pub fn load_organisation_layers(&self, catalog: &Catalog) -> Result<Vec<Arc<OrganisationLayer>>> {
        let system_policy = Some(&self.system_policy).filter(|file| file.read_version().is_some());
        let files = system_policy.into_iter().chain(&self.named_policy);
        files.map(|file| OrganisationLayer::load_file(catalog, &file.path).map(Arc::new)).collect()
    }

    fn list_files(&self) -> impl Iterator<Item = &WatchedFile> {
        [&self.system_policy].into_iter().chain(&self.named_policy).chain(&self.user_vault)
    }
}

struct WatchedFile {
    path: PathBuf,
    /// When the file was last found missing.
    absent_since: Mutex<Option<Instant>>,
}

impl WatchedFile {
    fn new(path: PathBuf) -> Self {
        Self { path, absent_since: Mutex::default() }
    }

    /// `None` only if the file is known not to exist.
    fn read_version(&self) -> Option<[i64; 6]> {
        let mut absent_since = lock(&self.absent_since);
        if absent_since.is_some_and(|time| time.elapsed() < ABSENCE_CHECK_INTERVAL) {
            return None;
        }
        let version = match self.path.metadata() {
            Ok(it) => {
                Some([it.ino() as i64, it.size() as i64, it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()])
            }
            Err(cause) if cause.kind() == ErrorKind::NotFound && !is_dangling_symlink(&self.path) => None,
            Err(_) => Some([-1; 6]),
        };
        *absent_since = version.is_none().then(Instant::now);
        version
    }
}

/// Whether `path` or its directory is a symlink to nothing, as when the file system that it points to isn't mounted.
fn is_dangling_symlink(path: &Path) -> bool {
    let Some(directory) = path.parent() else { return false };
    directory.symlink_metadata().is_ok() && (path.is_symlink() || !directory.exists())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_system_policy_may_be_absent_but_not_dangling_and_is_joined_by_the_named_one() {
        let (directory, catalog) = (tempfile::tempdir().unwrap(), Catalog::load_built_in());
        let [system, target, named] = ["system", "target", "named"].map(|name| directory.path().join(name));
        fs::write(&named, "").unwrap();
        let files = LayerFiles::with_paths(system.clone(), Some(named), None);
        let inspect_files = || {
            files.forget_absences();
            (files.compute_fingerprint(), files.load_organisation_layers(&catalog).map(|layers| layers.len()).ok())
        };
        let absent = inspect_files();
        std::os::unix::fs::symlink(&target, &system).unwrap();
        let dangling = inspect_files();
        fs::write(&target, "").unwrap();
        let present = inspect_files();
        assert_eq!([absent.1, dangling.1, present.1], [Some(1), None, Some(2)]);
        assert!(absent.0 != dangling.0 && dangling.0 != present.0);
    }

    #[test]
    fn a_file_that_appears_is_found_after_the_interval() {
        let directory = tempfile::tempdir().unwrap();
        let file = WatchedFile::new(directory.path().join("policy.toml"));
        assert_eq!(file.read_version(), None);
        fs::write(&file.path, "").unwrap();
        *lock(&file.absent_since) = Some(Instant::now() - ABSENCE_CHECK_INTERVAL);
        assert!(file.read_version().is_some());
    }
}
