use std::ffi::OsString;

use super::Context;
use super::approvals::create_attendance;
use super::output::{is_quiet, note};
use crate::boundary::Options;
use crate::config::UnknownHosts;
use crate::error::{Error, Exit, Result};
use crate::integrations::consumers::Consumer;
use crate::pattern::Pattern;
use crate::process::signals::die_by;
use crate::sandbox::{IsolationLevel, Termination};
use crate::session::exec::{ExecRequest, execute_request};

/// muse failed, not the command. `env` and `timeout` use the same code.
const OWN_FAILURE: Exit = Exit(125);

/// Run a command in a sandbox, holding surrogates in place of credentials
///
/// The command can write to the project, read the system and its toolchains, and reach the network only through
/// muse. The exit status is the command's, or 125 if muse failed, 126 if the command can't be run, and 127 if it
/// wasn't found.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  muse exec -- claude\n  muse exec --learn -- npm install")]
pub struct Args {
    /// How to confine the command [default: namespaces, or landlock where those are forbidden]
    #[arg(long, value_name = "LEVEL")]
    isolation: Option<IsolationLevel>,
    /// Allow matching requests for this run without asking, as in 'slack:chat.postMessage'
    #[arg(long, value_name = "NAME:PATTERN", value_parser = parse_grant)]
    grant: Vec<(String, Pattern)>,
    /// Ask about each unlisted host, whatever `[egress] unknown` says, and end with what `muse allow` would add
    #[arg(long)]
    learn: bool,
    /// Run only if this consumer has new observations, named in MUSE_OBSERVATIONS; success acknowledges them
    #[arg(long, value_name = "CONSUMER")]
    on_new: Option<Consumer>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn parse_grant(text: &str) -> Result<(String, Pattern), String> {
    let (name, pattern) =
        text.split_once(':').ok_or("write a connector and a pattern, as in 'github:POST /repos/**'")?;
    Ok((name.to_owned(), pattern.parse()?))
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let options = Options {
        grants: args.grant,
        unknown_hosts: args.learn.then_some(UnknownHosts::Ask),
        attendance: Some(create_attendance()),
        ..Options::default()
    };
    let (command, isolation, consumer) = (args.command, args.isolation, args.on_new);
    let request = ExecRequest { command, isolation, options, is_quiet: is_quiet(), consumer };
    match context
        .load_for_exec()
        .and_then(|(project, applied)| execute_request(project, applied, request, &|it| note(it)))
    {
        Ok(Termination::Status(status)) => Ok(Exit(status)),
        Ok(Termination::Signal(signal)) => die_by(signal),
        Err(error) if matches!(error.exit, Exit(126 | 127)) => Err(error),
        Err(error) => Err(Error { exit: OWN_FAILURE, ..error }),
    }
}
