//! Parses the command line, and runs the command that it names.

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use super::context::{Context, GlobalFlags};
use super::help::{CommandGroup, add_grouped_help};
use super::output;
use crate::error::{Exit, Result};

/// Give an AI agent your real accounts without giving it your credentials
#[derive(Parser)]
#[command(name = "muse", version, max_term_width = 100)]
pub struct Cli {
    #[command(flatten)]
    flags: GlobalFlags,
    #[command(subcommand)]
    command: Command,
}

/// Takes each group's heading, examples and `Variant => module` lines. A module has the name of its command, `Args` and
/// `run`.
macro_rules! define_commands {
    ($($heading:literal $examples:tt { $($variant:ident => $module:ident,)+ })+) => {
        #[derive(clap::Subcommand)]
        enum Command {
            $($($variant(super::$module::Args),)+)+
        }

        const GROUPS: &[CommandGroup] =
            &[$(CommandGroup { heading: $heading, examples: &$examples, names: &[$(stringify!($module)),+] }),+];

        fn run_command(command: Command, context: &Context) -> Result<Exit> {
            match command {
                $($(Command::$variant(args) => super::$module::run(args, context),)+)+
            }
        }
    };
}

define_commands! {
    "Set up a project" ["muse init claude github", "muse apply"] {
        Init => init,
        Add => add,
        Connectors => connectors,
        Validate => validate,
        Plan => plan,
        Apply => apply,
        Status => status,
    }
    "Run an agent" ["muse exec -- claude", "muse exec --learn -- npm install", "muse run github /user"] {
        Exec => exec,
        Run => run,
        Explain => explain,
        Mcp => mcp,
    }
    "Decide and review" ["muse approvals --watch --all", "muse allow docs.example.org", "muse audit --verdict deny"] {
        Approvals => approvals,
        Approve => approve,
        Deny => deny,
        Allow => allow,
        Grant => grant,
        Grants => grants,
        Revoke => revoke,
        Audit => audit,
    }
    "Manage credentials" ["muse secret set github", "muse login gmail"] {
        Secret => secret,
        Login => login,
        Verify => verify,
        Key => key,
    }
    "Read sources" ["muse poll", "muse observations"] {
        Poll => poll,
        Serve => serve,
        Observations => observations,
        Ack => ack,
        Documents => documents,
        History => history,
        Repo => repo,
        Metrics => metrics,
        Extract => extract,
    }
    "Maintain the installation" ["muse doctor"] {
        Doctor => doctor,
        State => state,
        Schema => schema,
        Completions => completions,
    }
}

pub fn main() -> ExitCode {
    crate::process::forbid_core_dumps();
    let mut matches = add_grouped_help(Cli::command(), GROUPS).get_matches();
    let cli = Cli::from_arg_matches_mut(&mut matches).unwrap_or_else(|error| error.exit());
    let result = crate::diagnostics::initialize_logging()
        .and_then(|()| run_command(cli.command, &Context::new(cli.flags, Cli::command)?));
    let exit = result.unwrap_or_else(|error| {
        output::report(&error);
        error.exit
    });
    ExitCode::from(exit.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_parses_and_every_name_is_a_command() {
        for group in GROUPS {
            group
                .examples
                .iter()
                .for_each(|example| assert!(Cli::try_parse_from(example.split(' ')).is_ok(), "{example}"));
            group.names.iter().for_each(|name| assert!(Cli::command().find_subcommand(name).is_some(), "{name}"));
        }
    }
}
