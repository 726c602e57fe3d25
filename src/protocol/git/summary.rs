//! What a push does to each ref: its commits, its changed files, and whether it is forced.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use serde::Serialize;

use super::objects::{ObjectLoader, ObjectStore};
use super::push::{Update, split_commands};
use crate::text::clip;

/// The others are listed only as operations.
const MAX_SUMMARIZED_REFS: usize = 20;
/// Of each walk through the history.
const MAX_COMMITS: usize = 2000;
const MAX_TREE_ENTRIES: usize = 500_000;
const MAX_PATH_BYTES: usize = 4096;
const MAX_TAG_DEPTH: usize = 8;
const MAX_TEXT_CHARS: usize = 200;
const TREE_MODE: &[u8] = b"40000";

#[derive(Debug, Serialize)]
pub struct RefSummary {
    #[serde(rename = "ref")]
    pub reference: String,
    pub old: String,
    pub new: String,
    pub change: RefChange,
    /// Newest first.
    pub commits: Vec<CommitSummary>,
    /// There may be more than `commits` lists.
    pub commits_incomplete: bool,
    /// A status letter, a space and a path. `None` if a tree is unavailable.
    pub files: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RefChange {
    Create,
    Delete,
    FastForward,
    Forced,
    /// The history that would tell is unavailable.
    PossiblyForced,
}

#[derive(Debug, Serialize)]
pub struct CommitSummary {
    pub id: String,
    pub author: String,
    pub subject: String,
}

struct Commit {
    summary: CommitSummary,
    tree: String,
    parents: Vec<String>,
}

/// `body` is the start of a `git-receive-pack` request. `None` if that has no commands.
pub fn summarize_push(body: &[u8], load_local: ObjectLoader) -> Option<Vec<RefSummary>> {
    let (push, rest) = split_commands(body)?;
    // Push options come between the commands and the pack.
    let pack = memchr::memmem::find(rest, b"PACK\0\0\0").map_or(&[][..], |index| &rest[index..]);
    let mut store = ObjectStore::new(pack, push.updates.first()?.new.len(), load_local);
    Some(
        push.updates.into_iter().take(MAX_SUMMARIZED_REFS).map(|update| summarize_update(&mut store, update)).collect(),
    )
}

fn summarize_update(store: &mut ObjectStore, update: Update) -> RefSummary {
    let Update { reference, old, new, deletes } = update;
    let is_created = old.bytes().all(|digit| digit == b'0');
    let change = if deletes { RefChange::Delete } else { RefChange::Create };
    let mut summary =
        RefSummary { reference, old, new, change, commits: Vec::new(), commits_incomplete: false, files: None };
    if deletes {
        return summary;
    }
    let (old_id, new_id) = (peel_tag(store, &summary.old), peel_tag(store, &summary.new));
    let old_history = if is_created { Walk::default() } else { walk_history(store, &old_id, |_, _| true) };
    let old_ids: HashSet<_> = old_history.commits.iter().map(|it| &it.summary.id).chain([&old_id]).collect();
    // For a new ref, the server has every commit that isn't in the pack.
    let is_new = |store: &ObjectStore, id: &String| !old_ids.contains(id) && (!is_created || store.is_packed(id));
    let mut walk = walk_history(store, &new_id, is_new);
    let is_complete = walk.missing_ids.is_empty();
    if !is_created {
        summary.change = match walk.boundary_ids.contains(&old_id) {
            // git refuses to move a tag without `--force`.
            _ if summary.reference.starts_with("refs/tags/") => RefChange::Forced,
            true => RefChange::FastForward,
            false if is_complete => RefChange::Forced,
            false => RefChange::PossiblyForced,
        };
    }
    if old_history.commits.is_empty() && summary.change != RefChange::FastForward {
        walk.commits.retain(|commit| store.is_packed(&commit.summary.id));
    }
    summary.commits_incomplete = !is_complete || !store.has_all_commits();
    // A new ref is compared with the commit that it branches from.
    let base_id = if is_created { find_branch_point(store, &new_id) } else { Some(old_id.clone()) };
    if !is_created || !summary.commits_incomplete {
        summary.files = list_changed_files(store, base_id.as_deref(), &new_id);
    }
    summary.commits = walk.commits.into_iter().map(|commit| commit.summary).collect();
    summary
}

#[derive(Default)]
struct Walk {
    commits: Vec<Commit>,
    /// Where `is_included` ended it.
    boundary_ids: Vec<String>,
    /// Unavailable, or beyond [`MAX_COMMITS`].
    missing_ids: Vec<String>,
}

fn walk_history(store: &mut ObjectStore, start_id: &str, is_included: impl Fn(&ObjectStore, &String) -> bool) -> Walk {
    let (mut walk, mut queue, mut seen) = (Walk::default(), VecDeque::from([start_id.to_owned()]), HashSet::new());
    while let Some(id) = queue.pop_front() {
        if !is_included(store, &id) {
            walk.boundary_ids.push(id);
        } else if let Some(commit) = (seen.len() < MAX_COMMITS).then(|| load_commit(store, &id)).flatten() {
            queue.extend(commit.parents.iter().filter(|parent| seen.insert(parent.to_string())).cloned());
            walk.commits.push(commit);
        } else {
            walk.missing_ids.push(id);
        }
    }
    walk
}

/// The first commit outside the pack on the line of first parents. `None` if the pack has the root.
fn find_branch_point(store: &mut ObjectStore, tip_id: &str) -> Option<String> {
    let mut id = tip_id.to_owned();
    while let Some(commit) = store.is_packed(&id).then(|| load_commit(store, &id)).flatten() {
        id = commit.parents.into_iter().next()?;
    }
    Some(id)
}

fn peel_tag(store: &mut ObjectStore, id: &str) -> String {
    (0..MAX_TAG_DEPTH).fold(id.to_ascii_lowercase(), |id, _| {
        let tag = store.find_object(&id).filter(|object| object.kind == "tag");
        tag.and_then(|tag| Some(String::from_utf8_lossy(tag.data.strip_prefix(b"object ")?.get(..id.len())?).into()))
            .unwrap_or(id)
    })
}

fn load_commit(store: &mut ObjectStore, id: &str) -> Option<Commit> {
    let object = store.find_object(id).filter(|object| object.kind == "commit")?;
    let text = String::from_utf8_lossy(&object.data);
    let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
    let mut lines = headers.split('\n');
    let tree = lines.next()?.strip_prefix("tree ")?.to_ascii_lowercase();
    // git reads parents only from the lines that follow the tree. A later one must not make a push seem a fast-forward.
    let parents = lines.clone().map_while(|line| line.strip_prefix("parent ")).map(str::to_ascii_lowercase).collect();
    let author = lines.find_map(|line| line.strip_prefix("author ")?.split(" <").next()).unwrap_or_default();
    let [author, subject] =
        [author, message.lines().next().unwrap_or_default()].map(|it| clip(it, MAX_TEXT_CHARS).into_owned());
    Some(Commit { summary: CommitSummary { id: id.to_owned(), author, subject }, tree, parents })
}

fn list_changed_files(store: &mut ObjectStore, base_id: Option<&str>, tip_id: &str) -> Option<Vec<String>> {
    let base_tree = match base_id {
        Some(id) => Some(load_commit(store, id)?.tree),
        None => None,
    };
    let mut directories = vec![(String::new(), base_tree, Some(load_commit(store, tip_id)?.tree))];
    let (mut files, mut entry_count) = (Vec::new(), 0);
    while let Some((prefix, old_tree, new_tree)) = directories.pop() {
        let (old, new) = (load_tree(store, old_tree.as_deref())?, load_tree(store, new_tree.as_deref())?);
        // Trees that share subtrees can describe billions of files.
        entry_count += (old.len() + new.len()) * (1 + prefix.len() / 64);
        if entry_count > MAX_TREE_ENTRIES || prefix.len() > MAX_PATH_BYTES {
            return None;
        }
        for key @ (name, is_tree) in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (before, after) = (old.get(key), new.get(key));
            let path = format!("{prefix}{}", String::from_utf8_lossy(name));
            let [old_id, new_id] = [before, after].map(|entry| entry.map(|(_, id)| id.clone()));
            match (before, after) {
                _ if before == after => {}
                _ if *is_tree => directories.push((path + "/", old_id, new_id)),
                (None, _) => files.push((path, 'A')),
                (_, None) => files.push((path, 'D')),
                _ => files.push((path, 'M')),
            }
        }
    }
    files.sort();
    Some(files.into_iter().map(|(path, status)| format!("{status} {path}")).collect())
}

/// By name and whether the entry is a tree: its mode and its id.
type Tree = BTreeMap<(Vec<u8>, bool), (Vec<u8>, String)>;

/// Without an `id` the tree is empty. `None` if it is unavailable, or has a name twice.
fn load_tree(store: &mut ObjectStore, id: Option<&str>) -> Option<Tree> {
    let mut tree = Tree::new();
    let Some(id) = id else { return Some(tree) };
    let object = store.find_object(id).filter(|object| object.kind == "tree")?;
    let mut rest = &object.data[..];
    while !rest.is_empty() {
        let header = rest.split_off(..=memchr::memchr(0, rest)?)?;
        let (mode, name) = header.split_at(memchr::memchr(b' ', header)?);
        let key =
            (name.get(1..name.len() - 1).filter(|it| it.len() <= MAX_PATH_BYTES)?.to_vec(), mode.ends_with(TREE_MODE));
        let entry = (mode.to_vec(), hex::encode(rest.split_off(..store.get_id_bytes())?));
        tree.insert(key, entry).is_none().then_some(())?;
    }
    Some(tree)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::git::Object;

    #[test]
    fn a_parent_line_that_git_ignores_is_no_fast_forward() {
        let old_id = "1".repeat(40);
        for (headers, expected) in
            [("parent OLD\nauthor a", RefChange::FastForward), ("author a\nparent OLD", RefChange::Forced)]
        {
            let data = format!("tree {}\n{}\n\nsubject", "2".repeat(40), headers.replace("OLD", &old_id));
            let stored = format!("commit {}\0{data}", data.len());
            let new_id = hex::encode(ring::digest::digest(&ring::digest::SHA1_FOR_LEGACY_USE_ONLY, stored.as_bytes()));
            let command = format!("{old_id} {new_id} refs/heads/main");
            let body = format!("{:04x}{command}0000", command.len() + 4);
            let mut load_commit = |_: &str| Some(Object { kind: "commit".into(), data: data.clone().into() });
            assert_eq!(summarize_push(body.as_bytes(), &mut load_commit).unwrap()[0].change, expected);
        }
    }
}
