//! Opens the commands on `PATH`, with the libraries and interpreters that they need.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use super::builder::LayoutBuilder;
use super::layout::Access;
use crate::sandbox::secret_detector::SecretDetector;
use crate::sandbox::untrusted_file::{SymlinkPolicy, list_directory, open_regular_file, read_settings};

/// The kernel reads no more of a `#!` line.
const MAX_SHEBANG_BYTES: u64 = 256;

/// Each names an installation prefix that build tools use in place of `PATH`.
const PREFIX_VARIABLES: [&str; 5] = ["JAVA_HOME", "GOROOT", "MAVEN_HOME", "M2_HOME", "GRADLE_HOME"];

/// The system's only `PATH` directory in which users put symlinks to their home.
const LOCAL_COMMANDS: &str = "/usr/local/bin";

const LIBRARY_DIRECTORIES: [&str; 3] = ["lib", "lib64", "libexec"];

/// A path that identifies a kind of installation prefix, and what its programs need besides [`LIBRARY_DIRECTORIES`].
const INSTALLATIONS: [(&str, &[&str]); 6] = [
    ("conda-meta", &[""]),
    ("pyvenv.cfg", &["pyvenv.cfg", "etc", "src"]),
    ("lib/jvm.cfg", &["conf", "jmods", "release"]),
    ("pkg/tool", &["pkg", "src", "api", "go.env", "VERSION"]),
    // Not `conf/settings.xml`, which may contain passwords.
    ("bin/m2.conf", &["boot", "conf/logging"]),
    ("package.json", &["package.json", "node_modules", "dist"]),
];

pub struct CommandResolver<'a> {
    builder: &'a mut LayoutBuilder,
    detector: &'a SecretDetector<'a>,
    /// The directories whose symlinks have been followed.
    visited_directories: BTreeSet<PathBuf>,
}

impl<'a> CommandResolver<'a> {
    pub fn new(builder: &'a mut LayoutBuilder, detector: &'a SecretDetector) -> Self {
        Self { builder, detector, visited_directories: BTreeSet::new() }
    }

    /// Opens the directories of `PATH`, `program`, and muse, which runs inside as the session's client.
    pub fn allow_search_path(mut self, program: &OsStr) {
        let search_path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let prefixes = PREFIX_VARIABLES.into_iter().filter_map(env::var_os).map(|it| Path::new(&it).join("bin"));
        for directory in search_path.iter().cloned().chain(prefixes).filter(|directory| directory.is_absolute()) {
            self.allow_directory(&directory);
        }
        let program = match Path::new(program) {
            given if given.components().count() > 1 => Some(given.to_owned()),
            name => search_path.iter().map(|directory| directory.join(name)).find(|candidate| candidate.is_file()),
        };
        for file in program.into_iter().chain(env::current_exe()).filter(|file| file.is_file()) {
            self.builder.allow_reading(&file);
        }
    }

    /// Opens a directory of commands, its installation, and the targets of its symlinks.
    fn allow_directory(&mut self, directory: &Path) {
        let real = match self.builder.layout.get_access(directory) {
            Some(Access::Write) => return,
            Some(Access::Read) if !self.may_link_to_home(directory) => return,
            Some(Access::Read) => return self.follow_entries(directory, false),
            None => self.builder.allow_reading(directory),
        };
        let Some(real) = real else { return };
        if real.ends_with("node_modules/.bin") {
            self.builder.allow_reading(&real.join(".."));
        }
        let is_known_kind = real.ends_with("bin") && self.allow_prefix(&real.with_file_name(""));
        if self.may_link_to_home(&real) {
            self.follow_entries(&real, !is_known_kind);
        }
    }

    /// Other directories are not listed: `/usr/bin` and those of Windows under WSL have thousands of entries.
    fn may_link_to_home(&self, directory: &Path) -> bool {
        directory == LOCAL_COMMANDS || self.builder.real_home.as_ref().is_some_and(|home| directory.starts_with(home))
    }

    /// Opens the targets of the symlinks in `directory`, and with `reads_scripts` the interpreters of its files.
    pub fn follow_entries(&mut self, directory: &Path, reads_scripts: bool) {
        if !self.visited_directories.insert(directory.to_owned()) {
            return;
        }
        for entry in list_directory(directory) {
            let path = entry.path();
            if entry.file_type().is_ok_and(|file_type| file_type.is_symlink()) {
                // A target in the same directory is an entry of its own.
                if path.read_link().is_ok_and(|target| target.components().count() > 1) {
                    self.allow_command(&path);
                }
            } else if reads_scripts
                // In a script that it can write, the agent could name any program.
                && self.builder.layout.get_access(&path) != Some(Access::Write)
                && let Some(header) = read_program_header(&path)
            {
                self.allow_interpreter(&header);
            }
        }
    }

    /// Opens the program that `path` leads to. Anything but a program stays closed, as does a script with a secret.
    fn allow_command(&mut self, path: &Path) {
        let Some((real, symlinks)) = self.builder.layout.resolve_path(path) else { return };
        let layout = &mut self.builder.layout;
        if layout.get_access(&real).is_some() {
            let missing = Vec::from_iter(symlinks.into_iter().filter(|(it, _)| layout.get_access(it).is_none()));
            return layout.symlinks.extend(missing);
        }
        let Some(header) = read_program_header(&real) else { return };
        if header.starts_with(b"#!") && self.detector.file_contains_secret(&real).unwrap_or(true) {
            let note = format!("{} is closed, because it contains a stored credential", real.display());
            return layout.notes.push(note);
        }
        self.builder.allow_reading(path);
        self.allow_installation(&real);
        self.allow_interpreter(&header);
    }

    /// Opens what was installed with the canonical `program`, but not the other files beside it.
    fn allow_installation(&mut self, program: &Path) {
        let directory = program.with_file_name("");
        if let Some(packages) = program.ancestors().filter(|it| it.ends_with("node_modules")).last() {
            self.builder.allow_reading(packages);
        } else if directory.ends_with("bin") && directory.with_file_name("lib").is_dir() {
            self.allow_directory(&directory);
        } else if directory.ends_with("bin") || directory.ends_with("dist") {
            self.allow_prefix(&directory.with_file_name(""));
        } else if !self.builder.is_too_broad(&directory) {
            LIBRARY_DIRECTORIES.iter().for_each(|name| drop(self.builder.allow_reading(&directory.join(name))));
        }
    }

    fn allow_interpreter(&mut self, header: &[u8]) {
        let mut words = header.strip_prefix(b"#!").unwrap_or_default().split(u8::is_ascii_whitespace);
        let Some(word) = words.find(|word| !word.is_empty()).filter(|word| word.starts_with(b"/")) else { return };
        let interpreter = Path::new(OsStr::from_bytes(word));
        // The interpreter of a virtual environment is a symlink out of it.
        if let Some(directory) = interpreter.parent().filter(|it| it.with_file_name("pyvenv.cfg").is_file()) {
            self.allow_directory(directory);
        }
        self.allow_command(interpreter);
    }

    /// Opens the libraries under the canonical `prefix`. Returns whether it is one of the [`INSTALLATIONS`].
    fn allow_prefix(&mut self, prefix: &Path) -> bool {
        if self.builder.is_too_broad(prefix) || self.builder.layout.get_access(prefix).is_some() {
            return false;
        }
        let installation = INSTALLATIONS.iter().find(|(marker, _)| prefix.join(marker).exists());
        let extra_names = installation.into_iter().flat_map(|(_, names)| names.iter().copied());
        // `~/.local/share` holds keyrings, and every other project's agent home.
        let share = (!prefix.ends_with(".local")).then_some("share");
        for name in extra_names.chain(LIBRARY_DIRECTORIES).chain(["include"]).chain(share) {
            if let Some(real) = self.builder.allow_reading(&prefix.join(name)).filter(|_| share.is_none()) {
                self.builder.add_home_symlink(&real);
            }
        }
        let settings = read_settings(&prefix.join("pyvenv.cfg")).unwrap_or_default();
        if let Some(interpreter_directory) = settings.lines().find_map(|line| line.strip_prefix("home = "))
            && self.visited_directories.insert(prefix.to_owned())
        {
            self.allow_directory(Path::new(interpreter_directory));
        }
        installation.is_some()
    }
}

/// The first bytes of `path`, if it is an executable ELF file or script.
fn read_program_header(path: &Path) -> Option<Vec<u8>> {
    let (file, metadata) = open_regular_file(path, OFlags::RDONLY, SymlinkPolicy::RejectLast).ok()?;
    let mut header = Vec::with_capacity(MAX_SHEBANG_BYTES as usize);
    file.take(MAX_SHEBANG_BYTES).read_to_end(&mut header).ok()?;
    (metadata.mode() & 0o111 != 0 && (header.starts_with(b"#!") || header.starts_with(b"\x7fELF"))).then_some(header)
}
