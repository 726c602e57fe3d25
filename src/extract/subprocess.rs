//! Runs a parser in a child process, where a crash, an infinite loop or a decompression bomb affects nothing else.

use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::extractor::ExtractError;
use crate::error::{Cause, Error, Result};
use crate::process::child;

const MAX_MEMORY_BYTES: u64 = 1 << 30;
const MAX_CPU_SECONDS: u64 = 30;
const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_TEXT_BYTES: usize = 16 << 20;

/// The child's side: limits its own resources, and returns the text that `parse` extracts from standard input.
pub fn parse_stdin(parse: impl FnOnce(&[u8]) -> Result<String, ExtractError>) -> Result<String> {
    let limits =
        [(Resource::As, MAX_MEMORY_BYTES), (Resource::Cpu, MAX_CPU_SECONDS), (Resource::Core, 0), (Resource::Fsize, 0)];
    for (resource, limit) in limits {
        let limit = Some(limit.min(getrlimit(resource).maximum.unwrap_or(limit)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit }).cause(|| "can't limit the parser")?;
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).cause(|| "can't read standard input")?;
    let mut text = parse(&bytes).map_err(|error| Error::failed(error.to_string()))?;
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    Ok(text)
}

/// The parent's side.
pub fn run_parser(format_name: &str, bytes: &[u8], deadline: Instant) -> Result<String, ExtractError> {
    let mut command = Command::new(get_own_executable()?);
    // Each further thread of the parser would reserve address space for nothing.
    command.arg("extract").env_clear().env("RAYON_NUM_THREADS", "1").current_dir("/");
    let deadline = deadline.min(Instant::now() + TIMEOUT);
    let parsed = child::run_with_deadline(&mut command, bytes, deadline, |stdout| {
        child::read_up_to(stdout, MAX_TEXT_BYTES as u64)
    })?;
    let reason = match (parsed.status.signal(), parsed.stderr.strip_prefix("error: ")) {
        _ if parsed.status.success() => return Ok(String::from_utf8_lossy(&parsed.output).replace('\0', "")),
        (None, Some(error)) => error.trim_end().to_owned(),
        (None, None) => format!("the {format_name} is damaged, or uses something that the parser can't read"),
        (Some(_), _) => {
            let max_mib = MAX_MEMORY_BYTES >> 20;
            format!("the {format_name} needs over {max_mib} MiB of memory or {MAX_CPU_SECONDS} s to parse")
        }
    };
    Err(ExtractError::Malformed(reason))
}

/// On Linux this holds even after an upgrade has replaced the file.
fn get_own_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
