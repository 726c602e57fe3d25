use std::io::{BufRead, Read};
use std::path::PathBuf;

use super::Context;
use super::context::absolute;
use super::enroll::EnrollFlags;
use super::output::note;
use crate::enrollment::{self, LoginOptions, LoginProgress};
use crate::error::{Exit, Result};

const MAX_PASTED_BYTES: u64 = 1 << 20;

/// Log in to Google, GitHub or an MCP server, and store the tokens
///
/// One consent serves all the connectors named. It asks only for the scopes that their applied policy can use.
#[derive(clap::Args)]
pub struct Args {
    /// Connectors of one service
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    /// The JSON of your OAuth client, as Google's console saves it [default: the client of the last login]
    #[arg(long, value_name = "FILE")]
    client_file: Option<PathBuf>,
    /// The id of your GitHub app, which must have the device flow enabled, or of your client at an MCP server
    #[arg(long, value_name = "ID", conflicts_with = "client_file")]
    client_id: Option<String>,
    /// Ask for this scope in place of those that muse would choose; may be repeated
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// Print the address to visit, and open nothing
    #[arg(long)]
    no_browser: bool,
    /// The port on 127.0.0.1 to which the browser returns [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    enroll_flags: EnrollFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    let Args { names, client_file, client_id, scopes, no_browser, port, enroll_flags } = args;
    let client_file = client_file.map(|file| absolute(&file).map(|path| (file, path))).transpose()?;
    let options = LoginOptions { names, client_file, client_id, scopes, opens_browser: !no_browser, port };
    let login = enrollment::log_in(&project, &applied, &options, print_progress)?;
    if !login.credentials.is_empty() {
        enroll_flags.enroll_and_print(context, &project, &applied, &login.credentials)?;
    }
    login.scope_error.map_or(Ok(Exit::DONE), Err)
}

fn print_progress(progress: LoginProgress) {
    match progress {
        LoginProgress::RequestingScopes(scopes) => note(format_args!("Asking for: {}", scopes.join(" "))),
        LoginProgress::VisitPage(page) => note(format_args!("To log in, visit:\n\n{page}\n")),
        LoginProgress::EnterCode(page, code) => note(format_args!("To log in, visit {page} and enter the code {code}")),
        LoginProgress::PasteRedirect(offer_url) => read_pasted_redirect(offer_url),
    }
}

/// Hands each line of standard input to `offer_url`, until it takes one.
fn read_pasted_redirect(offer_url: impl Fn(&str) -> bool + Send + 'static) {
    note("A browser on another machine ends at a page that doesn't load. Paste that page's address here.");
    std::thread::spawn(move || {
        let mut pasted = std::io::stdin().lock().take(MAX_PASTED_BYTES);
        for line in pasted.by_ref().lines().map_while(Result::ok).filter(|line| !line.trim().is_empty()) {
            if offer_url(&line) {
                return;
            }
            note("That is not the answer to this login. Paste the whole address, from http://127.0.0.1 on.");
        }
        if pasted.limit() == 0 {
            note("Standard input is over 1 MiB, and no more of it is read. Only a browser here can finish this login.");
        }
    });
}
