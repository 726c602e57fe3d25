//! One file at one ref, from the mirror.

use super::command::Launcher;
use super::mirror::Mirror;
use crate::config::{self, Period, Trust};
use crate::error::{Error, Result};
use crate::integrations::lookup::get_integration_of_kind;
use crate::integrations::run::Deadline;
use crate::secret::Scrubber;
use crate::store::inbound::IntegrationStore;
use crate::vault::{AppliedState, Project};

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_PATH_BYTES: usize = 4096;
const TIMEOUT: Period = Period::seconds(30);

pub struct File {
    /// The commit that the ref named.
    pub commit: String,
    pub trust: Trust,
    /// Scrubbed.
    pub bytes: Vec<u8>,
}

/// `revision` is `HEAD`, the followed branch, a tag on it or a commit, with any `~N` or `^N` after it.
pub fn read_file(
    project: &Project,
    applied: &AppliedState,
    store: &dyn IntegrationStore,
    name: &str,
    revision: &str,
    path: &str,
) -> Result<File> {
    let integration = get_integration_of_kind(&applied.config, name, "git")?;
    let path = inside_tree(path)?;
    let (base, steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
    if !config::Git::is_ref_name(base) || !steps.chars().all(|c| c.is_ascii_digit() || "~^".contains(c)) {
        return Err(
            Error::usage(format!("{revision} isn't a ref")).help("give HEAD, the branch, a tag or a commit's hash")
        );
    }
    let poll = format!("`muse poll {name} --force`");
    let launcher =
        Launcher { search_path: project.build_search_path(&applied.config), deadline: Deadline::after(TIMEOUT) };
    let mirror = store
        .find_integration(name, integration.get_kind_name())?
        .map(|id| Mirror::current(&project.state_dir, id, launcher))
        .filter(Mirror::exists)
        .ok_or_else(|| Error::failed(format!("nothing of {name} has been fetched yet")).help(format!("run {poll}")))?;
    let commit = mirror.resolve(revision).ok_or_else(|| {
        Error::failed(format!("{name} has no {revision}"))
            .help(format!("only the recent history of the followed branch is there; {poll} fetches what is new"))
    })?;
    let damaged = |error: Error| {
        mirror.mark_damaged();
        error.help(format!("the mirror is damaged: {poll} replaces it"))
    };
    let entry = mirror.git("ls-tree").args(["-z", "--long", &commit, "--", path]).text().map_err(damaged)?;
    let refuse = |why: &str| Err(Error::failed(format!("{path} at {revision} {why}")));
    let object = match entry.split_whitespace().take(4).collect::<Vec<_>>()[..] {
        [] => return refuse("doesn't exist"),
        ["120000", ..] => return refuse("is a symbolic link, which is never followed"),
        [_, "blob", _, size] if size.parse().is_ok_and(|size: u64| size > MAX_FILE_BYTES) => {
            return refuse(&format!("is too large: {size} bytes, and the limit is {} MiB", MAX_FILE_BYTES >> 20));
        }
        [_, "blob", object, _] => object,
        _ => return refuse("is a folder or a submodule, not a file"),
    };
    let mut bytes = mirror.git("cat-file").args(["blob", object]).bytes().map_err(damaged)?;
    Scrubber::new(applied.list_secrets()).scrub(&mut bytes);
    Ok(File { commit, trust: integration.get_trust(), bytes })
}

fn inside_tree(path: &str) -> Result<&str> {
    let inside = path.trim_start_matches("./");
    if inside.len() > MAX_PATH_BYTES {
        return Err(Error::usage(format!("a path is at most {MAX_PATH_BYTES} bytes")));
    }
    if inside.contains('\0') || inside.split('/').any(|part| ["", ".", ".."].contains(&part)) {
        return Err(Error::usage(format!("{path} isn't the path of a file inside the repository"))
            .help("write it from the repository's root, without `..`, as in src/main.rs"));
    }
    Ok(inside)
}
