//! A temporary project, with its own key and state, that the real `muse exec` runs in.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::server::{HOST, ProbeServer};
use crate::error::{Cause, Error, Result};
use crate::sandbox::IsolationLevel;
use crate::session::exec::get_agent_home;
use crate::text::clip;
use crate::vault::Key;

pub struct ProbeProject {
    server: ProbeServer,
    key: Key,
    muse: PathBuf,
    project: PathBuf,
    state: PathBuf,
    _directory: TempDir,
}

impl ProbeProject {
    pub fn create() -> Result<Self> {
        let server = ProbeServer::start().cause(|| "can't start a server on loopback")?;
        let config = format!(
            "[connectors.doctor]\nkind = 'http'\nbase_url = 'https://{HOST}'\ncredential = 'env:DOCTOR_TOKEN'\n\
             env = ['DOCTOR_TOKEN']\n[connectors.aws]\nbase_url = 'https://{HOST}'\ncredential = 'env:DOCTOR_AWS_KEY'\n\
             [network]\nca_file = 'ca.pem'\nresolve = {{ '{HOST}' = '{}' }}\n",
            server.address
        );
        let create_files = || {
            let directory = tempfile::tempdir()?;
            let project = directory.path().canonicalize()?.join("project");
            fs::create_dir(&project)?;
            fs::write(project.join("ca.pem"), &server.certificate)?;
            fs::write(project.join("muse.toml"), &config)?;
            std::io::Result::Ok((directory, project, std::env::current_exe()?))
        };
        let (_directory, project, muse) = create_files().cause(|| "can't make a temporary project")?;
        let probe =
            Self { server, key: Key::generate(), muse, state: project.with_file_name("state"), project, _directory };
        run_to_completion(probe.build_command().args(["apply", "--yes"])).map_err(Error::failed)?;
        Ok(probe)
    }

    fn build_command(&self) -> Command {
        let mut muse = Command::new(&self.muse);
        muse.current_dir(&self.project).env_remove("MUSE_CONFIG").env("MUSE_STATE_DIR", &self.state);
        muse.env("MUSE_AGE_KEY", self.key.current_text().expose()).env("DOCTOR_TOKEN", &self.server.credential);
        // The server looks for the credential at the end of a header, where a session token goes.
        let token = &self.server.credential;
        muse.env(
            "DOCTOR_AWS_KEY",
            json!({ "AccessKeyId": "doctor", "SecretAccessKey": token, "SessionToken": token }).to_string(),
        );
        // A company's proxy can't reach this machine's loopback.
        muse.env("URL", format!("https://{HOST}/")).env("NO_PROXY", "*").env("no_proxy", "*");
        muse
    }

    pub fn run_script(&self, level: IsolationLevel, script: &str) -> Result<(), String> {
        run_to_completion(self.build_command().args([
            "exec",
            "--isolation",
            &level.to_string(),
            "--",
            "sh",
            "-c",
            script,
        ]))
    }

    /// Runs a script that must bring the credential to the service.
    pub fn run_request_script(&self, level: IsolationLevel, script: &str) -> Result<(), String> {
        let result = self.run_script(level, script);
        let arrived = self.server.take_authorized();
        result.and_then(|()| arrived.then_some(()).ok_or("its request never reached the service".into()))
    }
}

impl Drop for ProbeProject {
    fn drop(&mut self) {
        let _ = get_agent_home(&self.state).map(fs::remove_dir_all);
    }
}

fn run_to_completion(command: &mut Command) -> Result<(), String> {
    let output = command.stdin(Stdio::null()).output().map_err(|cause| cause.to_string())?;
    if output.status.success() {
        return Ok(());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    Err(find_error_line(&stderr).map_or_else(|| output.status.to_string(), |line| clip(line, 200).into_owned()))
}

/// The last line of `stderr` before muse's own summary or help.
fn find_error_line(stderr: &str) -> Option<&str> {
    // The sandbox reports a denial before the client does.
    let lines = stderr.lines().filter(|line| !line.starts_with("muse: refused "));
    let lines = lines.take_while(|line| !line.starts_with("muse: ") && !line.starts_with(" help: "));
    lines.filter(|line| !line.trim().is_empty()).last().map(|line| line.trim_start_matches("error: "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_line_precedes_the_summary_and_the_help() {
        assert_eq!(find_error_line("Traceback\nSSLError\n\nmuse: refused\nlater"), Some("SSLError"));
        assert_eq!(find_error_line("error: no Landlock\n help: upgrade"), Some("no Landlock"));
        assert_eq!(find_error_line("muse: refused"), None);
    }
}
