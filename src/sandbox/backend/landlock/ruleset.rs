//! Adds paths to a Landlock ruleset.

use std::os::fd::AsFd;
use std::path::PathBuf;

use ::landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError,
};
use rustix::fs::{FileType, OFlags, fcntl_getfl, fstat};

use crate::error::{Cause, Error, Result};
use crate::sandbox::backend::linux::syscalls::open_canonical;
use crate::sandbox::paths::Access;

pub fn get_rights(access: Access) -> BitFlags<AccessFs> {
    match access {
        Access::Read => AccessFs::from_read(ABI::V3),
        Access::Write => AccessFs::from_all(ABI::V3) & !(AccessFs::MakeChar | AccessFs::MakeBlock),
    }
}

/// Keeps the calling thread, and what it starts, to these canonical paths.
pub fn restrict_thread(readable: &[PathBuf], writable: &[PathBuf]) -> Result<()> {
    let describe_failure = |cause: RulesetError| {
        Error::failed(format!("only Landlock makes it safe to read what the agent may write: {cause}"))
            .help("use Linux 5.13 or later with Landlock on, or follow a repository outside the project and `[exec] writable`")
    };
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let mut ruleset =
        ruleset.handle_access(AccessFs::from_all(ABI::V1)).and_then(Ruleset::create).map_err(describe_failure)?;
    for (paths, access) in [(readable, Access::Read), (writable, Access::Write)] {
        for file in paths.iter().flat_map(|path| open_canonical(path)) {
            grant_access(&mut ruleset, file, get_rights(access) & AccessFs::from_all(ABI::V1))?;
        }
    }
    ruleset.restrict_self().map(drop).map_err(describe_failure)
}

pub fn grant_access(ruleset: &mut RulesetCreated, file: impl AsFd, mut rights: BitFlags<AccessFs>) -> Result<()> {
    if !is_directory(&file) {
        rights &= AccessFs::from_file(ABI::V3);
    }
    ruleset.add_rule(PathBeneath::new(file, rights)).map(drop).cause(|| "can't add a Landlock rule")
}

/// Lets `/dev/stdout` and its kin be opened for what they are already open for. Pipes need no rule, and take none.
pub fn grant_standard_streams(ruleset: &mut RulesetCreated) {
    for stream in [rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()] {
        let rights = match fcntl_getfl(stream).map(|flags| flags & OFlags::ACCMODE) {
            Ok(OFlags::RDWR) => AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate,
            Ok(OFlags::WRONLY) => AccessFs::WriteFile | AccessFs::Truncate,
            _ => AccessFs::ReadFile.into(),
        };
        if !is_directory(stream) {
            let _ = grant_access(ruleset, stream, rights);
        }
    }
}

fn is_directory(file: impl AsFd) -> bool {
    fstat(file).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Directory)
}
