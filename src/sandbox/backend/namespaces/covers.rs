//! The mounts over hidden, protected and replaced paths.
//!
//! Replacing a file from outside the sandbox, as editors and git do, detaches the mount over it. So the supervisor
//! watches these paths and mounts again.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, StatxAttributes, StatxFlags};

use super::mounts::{self, EMPTY_DIRECTORY, EMPTY_FILE, FILES, PRIVATE_COPIES};
use crate::error::{Cause, Result};
use crate::sandbox::backend::interface::ChangeTrigger;
use crate::sandbox::channel::{Channel, Message};
use crate::sandbox::paths::{Access, Layout, Replacement};
use crate::sandbox::spec::Spec;
use crate::sandbox::untrusted_file::{SymlinkPolicy, open_regular_file};

/// A larger file with a secret appears empty.
const MAX_SUBSTITUTED_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy)]
enum Cover<'a> {
    /// The path itself. A mount point can't be renamed, so neither can what it contains.
    Itself(Access),
    Empty,
    Surrogates,
    Replacement(&'a Replacement),
}

/// A file with secrets, and what the agent sees of it.
struct SurrogateView {
    real: File,
    view: File,
    version: (i64, i64, u64),
}

pub struct Covers<'a> {
    spec: &'a Spec<'a>,
    /// Parents come before their children.
    covers: BTreeMap<PathBuf, Cover<'a>>,
    /// [`FILES`], through a mount that stays writable when the root is sealed.
    files_directory: OwnedFd,
    source_count: usize,
    views: Vec<SurrogateView>,
    /// `None` where the user's inotify limits are exhausted. The paths are then polled.
    inotify: Option<OwnedFd>,
    watched_directories: HashMap<i32, PathBuf>,
}

impl<'a> Covers<'a> {
    pub fn mount_all(spec: &'a Spec<'a>) -> Result<Self> {
        let covers = plan_covers(spec.layout);
        let mut mounted = Self {
            spec,
            inotify: covers.first_key_value().and_then(|_| create_inotify().ok()),
            covers,
            files_directory: mounts::clone_tree(Path::new(FILES), Access::Write)
                .cause(|| format!("can't mount {FILES}"))?,
            source_count: 0,
            views: Vec::new(),
            watched_directories: HashMap::new(),
        };
        mounted.mount_covers(|_| true)?;
        Ok(mounted)
    }

    pub fn get_change_trigger(&self) -> ChangeTrigger<'_> {
        match &self.inotify {
            Some(inotify) => ChangeTrigger::Readable(inotify.as_fd()),
            None if self.covers.is_empty() => ChangeTrigger::Never,
            None => ChangeTrigger::Polling,
        }
    }

    pub fn handle_changes(&mut self) -> Result<()> {
        if self.read_events() {
            self.mount_covers(|path| !is_mount_point(path))?;
            self.views.retain(|view| view.real.metadata().is_ok_and(|metadata| metadata.nlink() > 0));
            let updated = self.views.iter_mut().try_for_each(|view| view.update_contents(self.spec));
            updated.cause(|| "can't update a file with surrogates")?;
        }
        Ok(())
    }

    pub fn cover_secret_files(&mut self, mut files: BTreeSet<PathBuf>) -> Result<()> {
        if self.covers.is_empty() {
            self.inotify = create_inotify().ok();
        }
        files.retain(|file| {
            let is_covered = match self.covers.get(file) {
                // Such a mount shows the real contents.
                Some(Cover::Itself(_)) => false,
                _ => is_mount_point(file),
            };
            // The agent may have replaced a component with a symlink since the scan.
            !is_covered && file.canonicalize().is_ok_and(|real| real == *file)
        });
        for file in &files {
            if let None | Some(Cover::Itself(_)) = self.covers.get(file) {
                self.covers.insert(file.clone(), Cover::Surrogates);
            }
        }
        self.mount_covers(|path| files.contains(path))
    }

    /// Returns whether any event concerns a covered path.
    fn read_events(&mut self) -> bool {
        let Some(inotify) = &self.inotify else { return true };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let (mut reader, mut is_relevant) = (inotify::Reader::new(inotify, &mut buffer), false);
        // One buffer at a time, so that a flood of events can't keep the supervisor from its other work.
        while let Ok(event) = reader.next() {
            let directory = self.watched_directories.get(&event.wd());
            let path = directory.zip(event.file_name()).map(|(it, name)| it.join(OsStr::from_bytes(name.to_bytes())));
            if let Some(path) = path.as_ref().filter(|path| !self.covers.contains_key(*path))
                && is_secret_copy(self.spec, path)
            {
                self.covers.insert(path.clone(), Cover::Surrogates);
            }
            is_relevant |= path.is_none_or(|path| {
                self.covers.range(path.clone()..).next().is_some_and(|(it, _)| it.starts_with(path))
            });
            if reader.is_buffer_empty() {
                break;
            }
        }
        is_relevant
    }

    fn mount_covers(&mut self, needs_mount: impl Fn(&Path) -> bool) -> Result<()> {
        for (path, cover) in self.covers.clone() {
            if !needs_mount(&path) {
                continue;
            }
            // Watched first, so that no replacement goes unnoticed.
            self.watch_ancestors(&path, cover);
            match self.open_source(&path, cover).and_then(|source| mounts::attach_tree(&source, &path)) {
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                result => result.cause(|| format!("can't protect {}", path.display()))?,
            }
        }
        Ok(())
    }

    fn watch_ancestors(&mut self, path: &Path, cover: Cover) {
        let mut flags = WatchFlags::CREATE | WatchFlags::MOVED_TO | WatchFlags::MASK_ADD | WatchFlags::DONT_FOLLOW;
        flags.set(WatchFlags::MODIFY, matches!(cover, Cover::Surrogates));
        for directory in path.ancestors().skip(1).take_while(|it| self.spec.layout.get_access(it).is_some()) {
            let Some(inotify) = &self.inotify else { return };
            match inotify::add_watch(inotify, directory, flags) {
                Ok(descriptor) => drop(self.watched_directories.insert(descriptor, directory.into())),
                Err(rustix::io::Errno::NOSPC) => self.inotify = None,
                Err(_) => {}
            }
            flags.remove(WatchFlags::MODIFY);
        }
    }

    /// A detached mount to attach at `path`.
    fn open_source(&mut self, path: &Path, cover: Cover) -> io::Result<OwnedFd> {
        let is_directory = path.symlink_metadata()?.is_dir();
        self.source_count += 1;
        let name = format!("cover-{}", self.source_count);
        let create_file = |mode: u32| {
            let flags = OFlags::CREATE | OFlags::EXCL | OFlags::WRONLY | OFlags::CLOEXEC;
            rustix::fs::openat(&self.files_directory, &name, flags, Mode::from_raw_mode(mode & 0o777)).map(File::from)
        };
        match cover {
            Cover::Itself(access) => return mounts::clone_tree(path, access),
            _ if is_directory => return mounts::clone_tree(Path::new(EMPTY_DIRECTORY), Access::Read),
            Cover::Surrogates
                if let Ok((real, metadata)) = open_regular_file(path, OFlags::RDONLY, SymlinkPolicy::RejectAll) =>
            {
                let mut view = SurrogateView { real, view: create_file(metadata.mode() | 0o400)?, version: (0, 0, 0) };
                view.update_contents(self.spec)?;
                self.views.push(view);
            }
            Cover::Empty | Cover::Surrogates => return mounts::clone_tree(Path::new(EMPTY_FILE), Access::Read),
            Cover::Replacement(Replacement::Contents(contents)) => create_file(0o644)?.write_all_at(contents, 0)?,
            // git renames a lock file over its config, which fails on a mount point. But it resolves symlinks first.
            Cover::Replacement(Replacement::PrivateCopy(copy)) => {
                let target = Path::new(PRIVATE_COPIES).join(copy.file_name().unwrap_or_default());
                rustix::fs::symlinkat(&target, &self.files_directory, &name)?;
            }
        }
        mounts::clone_tree(&Path::new(FILES).join(name), Access::Read)
    }
}

impl SurrogateView {
    fn update_contents(&mut self, spec: &Spec) -> io::Result<()> {
        let metadata = self.real.metadata()?;
        let version = (metadata.ctime(), metadata.ctime_nsec(), metadata.len());
        if std::mem::replace(&mut self.version, version) == version {
            return Ok(());
        }
        let contents = (spec.substitute_secrets)(&read_contents(&self.real)?);
        self.view.write_all_at(&contents, 0)?;
        self.view.set_len(contents.len() as u64)
    }
}

fn plan_covers(layout: &Layout) -> BTreeMap<PathBuf, Cover<'_>> {
    let mut covers = BTreeMap::new();
    // Otherwise the agent could move a directory, and the next session would hide nothing.
    let covered = layout.hidden.iter().chain(&layout.protected).chain(layout.replaced.keys());
    for directory in covered.flat_map(|path| path.ancestors().skip(1)) {
        let is_protected = directory.ancestors().any(|above| layout.protected.contains(above));
        if layout.get_access(directory) == Some(Access::Write) && !layout.trees.contains_key(directory) && !is_protected
        {
            covers.insert(directory.to_owned(), Cover::Itself(Access::Write));
        }
    }
    covers.extend(layout.protected.iter().map(|path| (path.clone(), Cover::Itself(Access::Read))));
    covers.extend(layout.replaced.iter().map(|(path, replacement)| (path.clone(), Cover::Replacement(replacement))));
    let choose_cover = |path| if layout.secret_files.contains(path) { Cover::Surrogates } else { Cover::Empty };
    let hidden =
        layout.hidden.iter().chain(layout.hidden_once_created.iter().filter(|it| layout.get_access(it).is_some()));
    covers.extend(hidden.map(|path| (path.clone(), choose_cover(path))));
    covers
}

/// Whether `path` is an editor's backup, swap or temporary copy of a file with secrets, such as `.env~`.
fn is_secret_copy(spec: &Spec, path: &Path) -> bool {
    let get_name = |path: &Path| path.file_name().map(OsString::from).unwrap_or_default().into_encoded_bytes();
    let mut siblings = spec.layout.secret_files.iter().filter(|file| file.parent() == path.parent());
    siblings.any(|file| memchr::memmem::find(&get_name(path), &get_name(file)).is_some())
        && open_regular_file(path, OFlags::RDONLY, SymlinkPolicy::RejectAll)
            .and_then(|(file, _)| read_contents(&file))
            .is_ok_and(|it| (spec.substitute_secrets)(&it) != it)
}

fn read_contents(mut file: &File) -> io::Result<Vec<u8>> {
    let mut contents = Vec::new();
    file.rewind()?;
    // A prefix could end in the middle of a secret.
    if file.take(MAX_SUBSTITUTED_BYTES + 1).read_to_end(&mut contents)? as u64 > MAX_SUBSTITUTED_BYTES {
        contents.clear();
    }
    Ok(contents)
}

fn is_mount_point(path: &Path) -> bool {
    let status = rustix::fs::statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::empty());
    status.is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

fn create_inotify() -> io::Result<OwnedFd> {
    Ok(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?)
}

impl Drop for Covers<'_> {
    /// The last close of an inotify instance blocks for about 8 ms. Left in flight on a socket that holds itself, it is
    /// closed by the kernel's garbage collector instead.
    fn drop(&mut self) {
        if let (Some(inotify), Ok((sender, receiver))) = (self.inotify.take(), Channel::create_pair()) {
            for descriptor in [inotify.as_fd(), receiver.as_fd()] {
                let _ = sender.send(Message::Ready, Some(descriptor));
            }
            // Before the sockets, or the collector may run first and leave this as the last close.
            drop(inotify);
        }
    }
}
