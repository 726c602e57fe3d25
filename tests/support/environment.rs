//! An isolated home directory, project directory and set of environment variables for one test.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::output::CommandOutput;
use super::server;

pub const MUSE: &str = env!("CARGO_BIN_EXE_muse");

/// The credential that must never reach an agent.
pub const TOKEN: &str = "real-9f27c1d4e8b35a60-7c1e/credential+value";

/// The CPU limit of each process: enough for a debug build on a slow machine, but not for superlinear work.
const CPU_LIMIT_SECONDS: u32 = 30;

/// The TOML table of the connector `api`, followed by `extra_config`. Its surrogate is in `API_KEY`.
pub fn build_http_connector(base_url: &str, extra_config: &str) -> String {
    format!(
        "[connectors.api]\nkind = 'http'\nbase_url = '{base_url}'\ncredential = 'env:API_TOKEN'\nenv = ['API_KEY']\n{extra_config}\n"
    )
}

pub struct TestEnvironment {
    pub root: PathBuf,
    pub home: PathBuf,
    /// The working directory of commands. Contains `ca.pem`, the CA certificate of every mock server.
    pub project: PathBuf,
    /// The data segment limit of muse and of each process that it starts.
    pub memory_mib: u64,
    variables: BTreeMap<OsString, OsString>,
    _directory: TempDir,
}

impl TestEnvironment {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        let (home, project) = (root.join("home"), root.join("project"));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&project).unwrap();
        // Programs such as git start one thread per core, and each stack counts against the limit.
        let memory_mib = 160 + 16 * std::thread::available_parallelism().unwrap().get().max(2) as u64;
        let mut env =
            Self { root, home: home.clone(), project, memory_mib, variables: BTreeMap::new(), _directory: directory };
        env.set_env("HOME", home).set_env("LANG", "C.UTF-8").set_env("PATH", "/usr/local/bin:/usr/bin:/bin");
        env.add_to_path(Path::new(MUSE).parent().unwrap());
        env.write_file("ca.pem", server::get_ca_pem());
        env
    }

    /// Creates an environment with [`TOKEN`] in `API_TOKEN`, and applies `config`.
    #[track_caller]
    pub fn with_config(config: &str) -> Self {
        let mut env = Self::new();
        env.set_env("API_TOKEN", TOKEN);
        env.apply_config(config);
        env
    }

    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset_env(&mut self, name: &str) -> &mut Self {
        self.variables.remove(OsStr::new(name));
        self
    }

    pub fn add_to_path(&mut self, directory: &Path) -> &mut Self {
        let rest = std::env::split_paths(&self.variables[OsStr::new("PATH")]);
        let path = std::env::join_paths(std::iter::once(directory.to_owned()).chain(rest)).unwrap();
        self.set_env("PATH", path)
    }

    /// Node.js reserves over 512 MiB when it starts.
    pub fn allow_node_memory(&mut self) -> &mut Self {
        self.memory_mib += 1024;
        self
    }

    /// Writes `path`, relative to the project, and creates its parent directories.
    pub fn write_file(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Writes a file with an mtime one minute in the past, so that a poll does not wait for it to stop changing.
    pub fn write_settled_file(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.write_file(path, contents);
        fs::File::open(&path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
        path
    }

    pub fn write_executable(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        // A child process writes it: a concurrent fork would inherit our descriptor, and exec would fail with ETXTBSY.
        let path = self.project.join(path);
        let mut install = self.build_command("/usr/bin/install");
        install.args(["-D", "/dev/stdin"]).arg(&path);
        CommandOutput::from_command(install, contents.as_ref()).assert_success();
        path
    }

    #[track_caller]
    pub fn apply_config(&self, config: &str) -> CommandOutput {
        self.write_file("muse.toml", config);
        self.run_muse(["apply", "--yes"]).assert_success()
    }

    #[track_caller]
    pub fn get_state_directory(&self) -> PathBuf {
        self.run_muse(["state", "path"]).assert_success().stdout.trim_end().into()
    }

    /// Builds a command that runs in the project directory with only this environment's variables.
    pub fn build_command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(&self.project);
        command
    }

    /// Like [`Self::build_command`], with the memory and CPU limits.
    pub fn build_limited_command(&self, program: &str) -> Command {
        let mut command = self.build_command("/usr/bin/prlimit");
        command.args([
            &format!("--data={}", self.memory_mib << 20),
            &format!("--cpu={CPU_LIMIT_SECONDS}"),
            "--",
            program,
        ]);
        command
    }

    /// Runs `script` as the user, outside the sandbox.
    pub fn run_shell(&self, script: &str) -> CommandOutput {
        let mut shell = self.build_limited_command("sh");
        shell.args(["-c", script]);
        CommandOutput::from_command(shell, "")
    }

    pub fn build_muse_command(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = self.build_limited_command(MUSE);
        command.args(args);
        command
    }

    pub fn run_muse(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> CommandOutput {
        self.run_muse_with_input(args, "")
    }

    pub fn run_muse_with_input(
        &self,
        args: impl IntoIterator<Item: AsRef<OsStr>>,
        input: impl Into<Vec<u8>>,
    ) -> CommandOutput {
        CommandOutput::from_command(self.build_muse_command(args), input)
    }

    /// Runs `script` under `muse exec`.
    pub fn run_agent_script(&self, script: &str) -> CommandOutput {
        self.run_muse(["exec", "--", "sh", "-c", script])
    }
}
