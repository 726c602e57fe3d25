//! Describes a pending push, with the objects of the project's repositories.
//!
//! A pack has only what the server lacks, so the parents of its commits and the bases of its deltas are local.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use crate::protocol::git::{MAX_OBJECT_BYTES, Object, RefSummary, summarize_push};
use crate::sandbox::{Git, ProcessLimit, find_repository};
use crate::store::consent::Approval;
use crate::vault::Project;

/// Of the clones in the project's subdirectories.
const MAX_CLONES: usize = 100;

/// `body` is the stored prefix of the request's body. `None` for any other request than a push.
pub fn describe_push(project: &Project, approval: &Approval, body: &[u8]) -> Option<Vec<RefSummary>> {
    let request = &approval.request;
    let is_ref_update = |name: &str| name.starts_with("push:") || name.starts_with("delete:");
    if !request.url.contains("/git-receive-pack") || !request.operations.iter().any(|it| is_ref_update(&it.name)) {
        return None;
    }
    let mut reader = None;
    summarize_push(body, &mut |id| {
        reader.get_or_insert_with(|| ObjectReader::start(project, id.len()).ok()).as_mut()?.read_object(id)
    })
}

/// `git cat-file` in an empty repository that borrows the project's objects, so it reads none of the agent's settings.
struct ObjectReader {
    child: Child,
    stdout: BufReader<ChildStdout>,
    _git_directory: TempDir,
}

impl ObjectReader {
    fn start(project: &Project, id_length: usize) -> io::Result<Self> {
        let git_directory = tempfile::tempdir_in(&project.state_dir)?;
        let path = git_directory.path();
        ["objects", "refs"].iter().try_for_each(|name| fs::create_dir(path.join(name)))?;
        fs::write(path.join("HEAD"), "ref: refs/heads/main\n")?;
        let format = if id_length == 64 { "sha256" } else { "sha1" };
        fs::write(
            path.join("config"),
            format!("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {format}\n"),
        )?;
        let search_path = project.build_search_path(&project.load_state().map_err(io::Error::other)?.config);
        let alternates = env::join_paths(list_object_directories(&project.root)).map_err(io::Error::other)?;
        let mut command =
            Git { search_path: &search_path, scratch_directory: path }.build_command(ProcessLimit::TimeoutOrParentExit);
        command.args(["cat-file", "--batch"]).env("GIT_DIR", path).env("GIT_ALTERNATE_OBJECT_DIRECTORIES", alternates);
        command.env("GIT_ALLOC_LIMIT", "256m").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let stdout = BufReader::new(child.stdout.take().expect("stdout is piped"));
        Ok(Self { child, stdout, _git_directory: git_directory })
    }

    fn read_object(&mut self, id: &str) -> Option<Object> {
        self.child.stdin.as_mut()?.write_all(format!("{id}\n").as_bytes()).ok()?;
        let mut header = String::new();
        self.stdout.read_line(&mut header).ok()?;
        let [_, kind, size] = header.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let size: usize = size.parse().ok()?;
        // A newline follows the content.
        let mut content = (&mut self.stdout).take(size as u64 + 1);
        if size > MAX_OBJECT_BYTES {
            return io::copy(&mut content, &mut io::sink()).ok().and(None);
        }
        let mut data = Vec::new();
        content.read_to_end(&mut data).ok()?;
        data.truncate(size);
        Some(Object { kind: kind.into(), data })
    }
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Of the project's own repository, and of the clones directly below the project.
fn list_object_directories(root: &Path) -> impl Iterator<Item = PathBuf> {
    let subdirectories = fs::read_dir(root).into_iter().flatten().flatten();
    let clones = subdirectories.map(|entry| entry.path().join(".git")).filter(|path| path.is_dir()).take(MAX_CLONES);
    let own = find_repository(root).map(|repository| repository.common_directory);
    own.into_iter().chain(clones).map(|directory| directory.join("objects"))
}
