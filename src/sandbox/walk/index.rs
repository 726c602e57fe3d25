//! Lists each directory once for two consumers.
//!
//! The secret scan goes first, and leaves each listing here. The guard takes them, and so reads only the directories
//! that the scan did not visit: `[exec] writable` trees, or all of them if no secret is stored. Each consumer decides
//! by its own rules where to descend.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::generated::{MARKERS, contains_marker, has_generated_name};
use crate::sandbox::untrusted_file::{FileStamp, get_stamp, list_directory};

/// On a file system with coarse timestamps, a second change this soon leaves ctime as it was.
const TIMESTAMP_GRANULARITY_SECONDS: i64 = 2;

/// An older listing is revalidated by its stamp. Otherwise a repository that the user creates during a long scan would
/// count as the agent's.
const MAX_LISTING_AGE: Duration = Duration::from_secs(1);

pub struct Listing {
    /// Taken before the entries were read. `None` if a later change might not alter it.
    pub stamp: Option<FileStamp>,
    /// Without symlinks to directories.
    pub subdirectories: Vec<OsString>,
    /// The entries, of any file type, that the index's `is_selected` accepts.
    pub selected_names: Vec<OsString>,
    has_marker_name: bool,
    listed_at: Instant,
}

pub struct DirectoryIndex {
    /// Other file names are not retained, so memory grows with the directory count and not with the file count.
    is_selected: fn(&OsStr) -> bool,
    /// Only complete listings, by canonical path.
    listings: HashMap<OsString, Listing>,
}

impl DirectoryIndex {
    pub fn new(is_selected: fn(&OsStr) -> bool) -> Self {
        Self { is_selected, listings: HashMap::new() }
    }

    /// Returns every entry of `directory`, and retains its listing.
    pub fn read_entries(&mut self, directory: &Path) -> io::Result<Vec<DirEntry>> {
        let stamp = get_settled_stamp(directory);
        let entries: Vec<_> = fs::read_dir(directory)?.collect::<io::Result<_>>()?;
        self.listings.insert(directory.into(), self.build_listing(stamp, &entries));
        Ok(entries)
    }

    /// Removes and returns the retained listing of `directory`, or else lists what is readable of it.
    pub fn take_listing(&mut self, directory: &Path) -> Listing {
        let is_current = |listing: &Listing| {
            listing.listed_at.elapsed() < MAX_LISTING_AGE
                || listing.stamp.is_some_and(|stamp| get_stamp(directory) == Some(stamp))
        };
        self.listings.remove(directory.as_os_str()).filter(is_current).unwrap_or_else(|| {
            let stamp = get_settled_stamp(directory);
            self.build_listing(stamp, &Vec::from_iter(list_directory(directory)))
        })
    }

    /// Like [`super::is_generated_directory`], but the listing saves one `stat` per marker.
    pub fn is_generated_directory(&mut self, directory: &Path) -> bool {
        if has_generated_name(directory) {
            return true;
        }
        if !self.listings.contains_key(directory.as_os_str()) {
            // Without a listing the markers are probed by name.
            let _ = self.read_entries(directory);
        }
        self.listings.get(directory.as_os_str()).is_none_or(|listing| listing.has_marker_name)
            && contains_marker(directory)
    }

    fn build_listing(&self, stamp: Option<FileStamp>, entries: &[DirEntry]) -> Listing {
        let (mut subdirectories, mut selected_names, mut has_marker_name) = (Vec::new(), Vec::new(), false);
        for entry in entries {
            let name = entry.file_name();
            has_marker_name |= MARKERS.iter().any(|marker| name == *marker);
            if (self.is_selected)(&name) {
                selected_names.push(name.clone());
            }
            if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
                subdirectories.push(name);
            }
        }
        Listing { stamp, subdirectories, selected_names, has_marker_name, listed_at: Instant::now() }
    }
}

fn get_settled_stamp(directory: &Path) -> Option<FileStamp> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs() as i64);
    get_stamp(directory).filter(|stamp| stamp.ctime.0 + TIMESTAMP_GRANULARITY_SECONDS < now)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_is_reused_until_it_expires() {
        let directory = tempfile::tempdir().unwrap();
        for (age, expected) in [(Duration::ZERO, &[][..]), (MAX_LISTING_AGE, &["selected"])] {
            let root = tempfile::tempdir_in(&directory).unwrap();
            fs::create_dir(root.path().join("child")).unwrap();
            let mut index = DirectoryIndex::new(|name| name == "selected");
            assert_eq!(index.read_entries(root.path()).unwrap().len(), 1);
            fs::write(root.path().join("selected"), "").unwrap();
            index.listings.values_mut().for_each(|listing| listing.listed_at = Instant::now() - age);
            let listing = index.take_listing(root.path());
            assert_eq!(listing.selected_names, expected);
            assert_eq!(listing.subdirectories, ["child"]);
            assert!(listing.stamp.is_none(), "the directory changed within the timestamp granularity");
        }
    }

    #[test]
    fn a_marker_must_resolve() {
        let root = tempfile::tempdir().unwrap();
        let names = ["node_modules", "marked", "dangling", "target"];
        names.iter().for_each(|name| fs::create_dir(root.path().join(name)).unwrap());
        fs::write(root.path().join("marked/CACHEDIR.TAG"), "").unwrap();
        std::os::unix::fs::symlink("missing", root.path().join("dangling/CACHEDIR.TAG")).unwrap();
        let mut index = DirectoryIndex::new(|_| false);
        assert_eq!(names.map(|name| index.is_generated_directory(&root.path().join(name))), [true, true, false, false]);
    }
}
