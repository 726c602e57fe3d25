//! The errors for a git repository that contains a stored secret: where it is, and how to remove it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufWriter, ErrorKind, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::context::ScanSettings;
use super::quoting::quote_path;
use super::scratch_repository::{SHA256_HEX_LENGTH, ScratchRepository};
use crate::error::{Error, Result};
use crate::sandbox::git::{find_enclosing_git_directory, find_worktree_entry};
use crate::sandbox::untrusted_file::list_directory;

/// Each located object costs a pass over the history.
const MAX_LOCATED_OBJECTS: usize = 5;

const ROTATION_HELP: &str = "rotate the credential: revoke it at its service, then store the new one with \
    `muse apply` or `muse secret set NAME`";

/// git rewrites the files in its directory, so none can be replaced by a copy with surrogates.
pub fn check_git_files(secret_files: &BTreeSet<PathBuf>) -> Result<()> {
    let git_files = secret_files.iter().filter(|file| find_enclosing_git_directory(file).is_some());
    let lines: String = git_files.map(|file| format!("\n  {}", quote_path(file))).collect();
    if lines.is_empty() {
        return Ok(());
    }
    Err(Error::failed(format!("the git directory contains a stored credential, which the agent could read{lines}"))
        .help(format!("delete the lines that contain it from each file\nor {ROTATION_HELP}")))
}

pub fn describe_unreadable_store(store: &Path, cause: &io::Error) -> Error {
    let git = format_git_command(store.parent().unwrap_or(store));
    Error::failed(format!("can't scan the git repository for stored credentials: {cause}")).help(match cause.kind() {
        ErrorKind::Unsupported => "install git".into(),
        ErrorKind::PermissionDenied => format!("make it readable with `chmod -R u+rX {}`", quote_path(store)),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some space in muse's state directory".into(),
        _ => format!("run `{git} fsck`, then restore or delete what is corrupt, or clone the repository again"),
    })
}

pub fn describe_secret_objects(settings: &ScanSettings, store: &Path, object_ids: &BTreeSet<String>) -> Error {
    let git_directory = store.parent().unwrap_or(store);
    let git = format_git_command(git_directory);
    let is_sha256 = object_ids.iter().any(|object_id| object_id.len() == SHA256_HEX_LENGTH);
    // The error stands without locations, so failures to find them are ignored.
    let locator = Locator::new(settings, store, is_sha256).ok();
    let staged_files = locator.as_ref().map(|locator| locator.find_staged_files(object_ids)).unwrap_or_default();
    let (mut lines, mut steps) = (Vec::new(), Vec::new());
    let mut committed_paths = BTreeSet::new();
    for object_id in object_ids.iter().take(MAX_LOCATED_OBJECTS) {
        let commit = locator.as_ref().and_then(|locator| locator.find_commit(object_id).ok()?);
        if let Some((commit_id, path)) = commit {
            lines.push(format!("{} in commit {commit_id}", quote_path(&path)));
            committed_paths.insert(format_pathspec(&path));
        } else if !staged_files.iter().any(|file| file.object_id == *object_id) {
            lines.push(format!("object {object_id} (see `{git} show {object_id}`)"));
        }
    }
    if object_ids.len() > MAX_LOCATED_OBJECTS {
        lines.push(format!("{} objects in all", object_ids.len()));
    }
    for StagedFile { git_directory, path, .. } in &staged_files {
        lines.push(format!("{} in the index", quote_path(path)));
        if !committed_paths.contains(&format_pathspec(path)) {
            steps.push(format!(
                "unstage it: `{} reset -q -- {}`",
                format_git_command(git_directory),
                format_pathspec(path)
            ));
        }
    }
    if !committed_paths.is_empty() {
        let paths = Vec::from_iter(committed_paths).join(" ");
        steps.push(format!(
            "if the last commit added it: `{git} rm --cached -- {paths} && {git} commit --amend --no-edit --allow-empty`"
        ));
    }
    if lines.iter().any(|line| !line.ends_with("in the index")) {
        steps.push("if it is in a stash or another commit: drop that with git stash drop or git rebase -i".into());
    }
    // Unlike `git reflog expire --all`, this keeps the stashes.
    steps.push(format!("delete all unreachable objects: `{git} -c gc.reflogExpireUnreachable=now gc --prune=now`"));
    Error::failed(format!(
        "the git repository {} contains a stored credential, which the agent could read\n  {}",
        quote_path(git_directory),
        lines.join("\n  ")
    ))
    .help(format!("{ROTATION_HELP}\nor, if it was never pushed, remove it:\n  {}", steps.join("\n  ")))
}

struct StagedFile {
    git_directory: PathBuf,
    path: PathBuf,
    object_id: String,
}

/// Finds the paths and commits of objects.
struct Locator<'a> {
    repository: ScratchRepository<'a>,
    store: &'a Path,
}

impl<'a> Locator<'a> {
    fn new(settings: &'a ScanSettings, store: &'a Path, is_sha256: bool) -> io::Result<Self> {
        let repository = ScratchRepository::create(settings, is_sha256)?;
        let shallow = store.with_file_name("shallow");
        if shallow.is_file() {
            repository.link_file("shallow", &shallow)?;
        }
        Ok(Self { repository, store })
    }

    /// Looks in the index of every working tree.
    fn find_staged_files(&self, object_ids: &BTreeSet<String>) -> Vec<StagedFile> {
        let worktrees = list_directory(&self.store.with_file_name("worktrees"));
        let git_directories =
            self.store.parent().map(Path::to_owned).into_iter().chain(worktrees.map(|entry| entry.path()));
        let mut staged_files = Vec::new();
        for git_directory in git_directories.filter(|directory| directory.join("index").is_file()) {
            let mut command = self.repository.build_command(&["ls-files", "--stage", "--sparse", "-z"]);
            command.env("GIT_INDEX_FILE", git_directory.join("index")).env("GIT_OBJECT_DIRECTORY", self.store);
            let _ = self.repository.run_command(&mut command, |output| {
                for record in output.split(0) {
                    let record = record?;
                    let Some(tab_index) = memchr::memchr(b'\t', &record) else { continue };
                    let fields = String::from_utf8_lossy(&record[..tab_index]);
                    if let Some(object_id) = fields.split(' ').nth(1).filter(|id| object_ids.contains(*id)) {
                        let (git_directory, object_id) = (git_directory.clone(), object_id.into());
                        let path = OsStr::from_bytes(&record[tab_index + 1..]).into();
                        staged_files.push(StagedFile { git_directory, path, object_id });
                    }
                }
                Ok(())
            });
        }
        staged_files
    }

    /// A commit that adds `object_id`, reachable or not, and the object's path in it.
    fn find_commit(&self, object_id: &str) -> io::Result<Option<(String, PathBuf)>> {
        let mut commit_ids = BufWriter::new(self.repository.create_spool_file()?);
        let format = "--batch-check=%(objecttype) %(objectname)";
        let mut command = self.repository.build_command(&["cat-file", "--batch-all-objects", "--unordered", format]);
        self.repository.run_command(command.env("GIT_OBJECT_DIRECTORY", self.store), |output| {
            output
                .lines()
                .try_for_each(|line| line?.strip_prefix("commit ").map_or(Ok(()), |id| writeln!(commit_ids, "{id}")))
        })?;
        let mut commit_ids = commit_ids.into_inner()?;
        commit_ids.rewind()?;
        let filter = format!("--find-object={object_id}");
        let mut command = self.repository.build_command(&["diff-tree", "--stdin", "-r", "-m", "--root", "-z", &filter]);
        let mut location = None;
        // It exits with an error when its output is closed at the first match.
        let _ =
            self.repository.run_command(command.env("GIT_OBJECT_DIRECTORY", self.store).stdin(commit_ids), |output| {
                location = parse_diff_output(output, object_id);
                Ok(())
            });
        Ok(location)
    }
}

/// The NUL-separated records are a commit id, then for each change `:MODE MODE OLD_ID NEW_ID STATUS` and a path.
fn parse_diff_output(output: &mut dyn BufRead, object_id: &str) -> Option<(String, PathBuf)> {
    let (mut records, mut commit_id) = (output.split(0).map_while(Result::ok), String::new());
    loop {
        let record = String::from_utf8(records.next()?).ok()?;
        if !record.starts_with(':') {
            commit_id = record;
            continue;
        }
        let path = records.next()?;
        if record.split(' ').nth(3) == Some(object_id) {
            return Some((commit_id, OsStr::from_bytes(&path).into()));
        }
    }
}

/// The start of a git command that works on `git_directory` from any working directory.
fn format_git_command(git_directory: &Path) -> String {
    let worktree_entry = find_worktree_entry(git_directory).filter(|entry| entry.ends_with(".git"));
    let dot_git = worktree_entry.as_deref().unwrap_or(git_directory);
    let directory = dot_git.parent().filter(|_| dot_git.ends_with(".git")).unwrap_or(git_directory);
    format!("git -C {}", quote_path(directory))
}

fn format_pathspec(path: &Path) -> String {
    let text = path.to_string_lossy();
    match text.contains(['*', '?', '[', '\\', ':']) {
        true => quote_path(format!(":(literal){text}").as_ref()),
        false => quote_path(path),
    }
}
