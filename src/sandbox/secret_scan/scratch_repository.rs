//! Runs git on a repository's objects without reading the repository's config, which the agent may have written.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::context::ScanSettings;
use crate::fs::create_private_directory;
use crate::sandbox::git::{Git, ProcessLimit};
use crate::text::{clip, visible};

pub const SHA256_HEX_LENGTH: usize = 64;

/// A temporary bare repository with no refs, hooks or remotes.
pub struct ScratchRepository<'a> {
    directory: TempDir,
    search_path: &'a OsStr,
}

impl<'a> ScratchRepository<'a> {
    pub fn create(settings: &'a ScanSettings, is_sha256: bool) -> io::Result<Self> {
        create_private_directory(&settings.cache_directory).map_err(io::Error::other)?;
        let directory = tempfile::tempdir_in(&settings.cache_directory)?;
        let object_format = if is_sha256 { "sha256" } else { "sha1" };
        // Above the threshold git streams a blob instead of loading it.
        let config = format!(
            "[core]\nrepositoryFormatVersion = 1\nbare = true\nbigFileThreshold = 8m\n\
             [extensions]\nobjectFormat = {object_format}\n"
        );
        fs::write(directory.path().join("config"), config)?;
        fs::write(directory.path().join("HEAD"), "ref: refs/heads/main\n")?;
        fs::create_dir(directory.path().join("refs"))?;
        fs::create_dir_all(directory.path().join("objects/pack"))?;
        Ok(Self { directory, search_path: &settings.search_path })
    }

    /// Makes `target` appear at the path `name` in this repository.
    pub fn link_file(&self, name: &str, target: &Path) -> io::Result<()> {
        symlink(target, self.directory.path().join(name))
    }

    /// An unnamed file. Unlike a pipe, it needs no thread to fill or drain it.
    pub fn create_spool_file(&self) -> io::Result<File> {
        self.get_git().create_spool_file()
    }

    pub fn build_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.get_git().build_command(ProcessLimit::ParentExit);
        command.args(arguments).env("GIT_DIR", self.directory.path());
        command
    }

    /// Passes the output of `command` to `read_output`. git reports some corruption only on stderr, so that fails too.
    pub fn run_command(
        &self,
        command: &mut Command,
        read_output: impl FnOnce(&mut dyn BufRead) -> io::Result<()>,
    ) -> io::Result<()> {
        let output = self.get_git().stream_output(command, read_output).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => io::Error::new(ErrorKind::Unsupported, "git isn't on PATH"),
            _ => cause,
        })?;
        if let Some(line) = output.first_stderr_line {
            return Err(io::Error::other(format!("git: {}", visible(&clip(&line, 300)))));
        }
        output.stdout?;
        let status = output.status;
        if status.success() { Ok(()) } else { Err(io::Error::other(format!("git failed with {status}"))) }
    }

    fn get_git(&self) -> Git<'_> {
        Git { search_path: self.search_path, scratch_directory: self.directory.path() }
    }
}
