//! The repository that is followed, and how git may reach it.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::command::{Git, Launcher};
use crate::client::Client;
use crate::config::{self, GitUrl, Integration};
use crate::error::{Cause, Error, Result};
use crate::integrations::mirror_directory::get_mirror_directory;
use crate::integrations::run::Run;

pub struct Remote<'a> {
    settings: &'a config::Git,
    /// For HTTP, which git can reach in no other way.
    proxy: Option<Proxy>,
    agent_may_write: bool,
}

struct Proxy {
    url: String,
    ca_file: PathBuf,
    surrogate: String,
}

impl Proxy {
    fn new(run: &Run, client: &Client, repository: &GitUrl) -> Result<Self> {
        let surrogate = client.access(&Integration::get_service_name(run.name), &repository.to_string())?.surrogate;
        let directory = get_mirror_directory(&run.project.state_dir, run.record.integration);
        let ca_file = directory.join("boundary.pem");
        (DirBuilder::new().recursive(true).mode(0o700).create(&directory))
            .and_then(|()| fs::write(&ca_file, client.ca_pem().unwrap_or_default()))
            .cause(|| format!("can't write {}", ca_file.display()))?;
        Ok(Self { url: client.proxy_url(), ca_file, surrogate })
    }

    fn route(&self, git: Git) -> Git {
        git.env("GIT_ALLOW_PROTOCOL", "https:http")
            .config("http.proxy", &self.url)
            .config("http.proxyAuthMethod", "basic")
            .config("http.sslCAInfo", &self.ca_file)
            .config("http.extraHeader", format!("Authorization: Bearer {}", self.surrogate))
    }
}

/// A branch and the commit that it is at.
pub struct Head {
    pub branch: String,
    pub commit: String,
}

impl<'a> Remote<'a> {
    pub fn new(run: &Run, settings: &'a config::Git, client: Option<&Client>) -> Result<Self> {
        let mut agent_may_write = false;
        if let GitUrl::File(path) = &settings.url {
            crate::fs::reject_symlinks(path)?;
            // git tries the second name when the first is no repository.
            let names = [path.clone(), path.with_added_extension("git")];
            agent_may_write = names.iter().any(|name| run.project.agent_may_write(&run.applied.config, name));
        }
        Ok(Self {
            settings,
            agent_may_write,
            proxy: client.map(|client| Proxy::new(run, client, &settings.url)).transpose()?,
        })
    }

    /// Adds the URL to a command, with the one transport that it needs.
    pub fn reach(&self, git: Git) -> Git {
        let url = &self.settings.url;
        let git = match url {
            GitUrl::File(path) if self.agent_may_write => git.env("GIT_ALLOW_PROTOCOL", "file").fence(path),
            GitUrl::File(_) => git.env("GIT_ALLOW_PROTOCOL", "file"),
            GitUrl::Ssh(_) => (git.env("GIT_ALLOW_PROTOCOL", "ssh").inherit("HOME").inherit("SSH_AUTH_SOCK"))
                .env("GIT_SSH_COMMAND", "ssh -o BatchMode=yes -o ForwardAgent=no -o ClearAllForwardings=yes"),
            GitUrl::Http(_) => self.proxy.iter().fold(git, |git, proxy| proxy.route(git)),
        };
        git.args(["--", &url.to_string()])
    }

    /// The branch to follow, or `None` if the repository has no commits yet.
    pub fn head(&self, launcher: &Launcher) -> Result<Option<Head>> {
        let list = |option: &str, pattern: &str| {
            self.reach(Git::new(Path::new("/dev/null"), "ls-remote", launcher).args([option])).args([pattern]).text()
        };
        let wanted = self.settings.branch.as_deref().map(|branch| branch.trim_start_matches("refs/heads/"));
        if wanted.is_none() {
            let listing = list("--symref", "HEAD")?;
            let mut values = listing.lines().filter_map(|line| line.strip_suffix("\tHEAD"));
            let branch = values.next().and_then(|first| first.strip_prefix("ref: refs/heads/"));
            if let Some(head) = branch.zip(values.next()).and_then(Head::new) {
                return Ok(Some(head));
            }
        }
        let listing = list("--heads", "refs/heads/*")?;
        let heads = listing.lines().filter_map(|line| line.split_once("\trefs/heads/"));
        let mut heads: Vec<_> = heads.filter_map(|(commit, branch)| Head::new((branch, commit))).collect();
        let only = heads.len() == 1;
        // A new repository's default often names a branch other than the one that was pushed to it.
        match heads.iter().position(|head| wanted.map_or(only, |wanted| head.branch == wanted)) {
            Some(index) => Ok(Some(heads.swap_remove(index))),
            None if heads.is_empty() => Ok(None),
            None => {
                let some: Vec<_> = heads.iter().take(10).map(|head| head.branch.as_str()).collect();
                let missing = wanted.map_or("default branch".into(), |wanted| format!("branch {wanted}"));
                Err(Error::failed(format!("the repository has no {missing}; it has {}", some.join(", ")))
                    .help("set `branch` in muse.toml and run `muse apply`"))
            }
        }
    }
}

impl Head {
    /// The remote chooses both, and they become arguments.
    fn new((branch, commit): (&str, &str)) -> Option<Self> {
        (config::Git::is_ref_name(branch) && hex::decode(commit).is_ok())
            .then(|| Self { branch: branch.into(), commit: commit.into() })
    }
}
