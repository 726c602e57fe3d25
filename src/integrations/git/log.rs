//! Commits, as git describes them and as observations.

use std::io::{self, BufRead};

use serde_json::json;

use super::mirror::Mirror;
use crate::error::Result;
use crate::integrations::draft::{DEFAULT_SALIENCE, Draft, Scrubbed};
use crate::secret::Scrubber;

/// No field can hold a NUL and no path is empty, so an empty field marks the start of a commit.
const FORMAT: &str = "--format=%x00%H%x00%P%x00%an%x00%ae%x00%aI%x00%s%x00%b";

pub struct Commit {
    pub id: String,
    parents: String,
    author: String,
    email: String,
    date: String,
    subject: String,
    body: String,
    /// For a merge, what it brought to its first parent.
    pub files: Vec<String>,
}

/// Passes on each of `commits`, in order, while git works on the next.
pub fn describe<'a>(
    mirror: &Mirror,
    commits: impl IntoIterator<Item = &'a str>,
    scrubber: &Scrubber,
    mut take: impl FnMut(Commit),
) -> Result<()> {
    let options = ["--no-walk=unsorted", "-z", "--name-only", "--no-renames", "--diff-merges=first-parent", FORMAT];
    mirror.git("log").args(options).args(["--stdin"]).lines(commits).stream(|output| {
        let mut more = field(output)?.is_some();
        while more {
            let mut next = || field(output)?.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof));
            let mut commit = Commit {
                id: next()?,
                parents: next()?,
                author: next()?,
                email: next()?,
                date: next()?,
                subject: next()?,
                body: next()?,
                files: Vec::new(),
            };
            more = read_files(output, &mut commit, scrubber)?;
            take(commit);
        }
        Ok(())
    })
}

/// Says whether another commit follows.
fn read_files(output: &mut dyn BufRead, commit: &mut Commit, scrubber: &Scrubber) -> io::Result<bool> {
    while let Some(mut path) = field(output)? {
        if path.is_empty() {
            return Ok(true);
        }
        // A line break comes between the message and the first path.
        if commit.files.is_empty() {
            path.remove(0);
        }
        commit.files.push(scrubber.scrub_text(path));
    }
    Ok(false)
}

fn field(output: &mut dyn BufRead) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    if output.read_until(0, &mut bytes)? == 0 {
        return Ok(None);
    }
    bytes.pop_if(|last| *last == 0);
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}

impl Commit {
    pub fn is_merge(&self) -> bool {
        self.parents.contains(' ')
    }

    pub fn observation(self, branch: &str, scrubber: &Scrubber) -> Scrubbed {
        let Self { id, parents, author, email, date, subject, body, files } = self;
        let byline = format!("{author} <{email}>, {date}");
        let parts = [&subject, body.trim_end(), &byline, &files.join("\n")];
        let text = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
        let parents: Vec<_> = parents.split_whitespace().collect();
        let data = json!({
            "commit": id, "parents": parents, "branch": branch, "author": author, "email": email, "date": date,
            "subject": subject, "files": files, "file_count": files.len(),
        })
        .to_string();
        Draft { title: subject, text, reference: id.clone(), salience: DEFAULT_SALIENCE, fingerprint: id, data }
            .scrub(scrubber)
    }
}
