use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

use super::Context;
use super::apply::confirm;
use super::output::print_status;
use super::style::Palette;
use crate::audit;
use crate::audit::{Entry, Filter, Reader};
use crate::config::{Period, Verdict};
use crate::error::{Error, Exit, Result};
use crate::text::{clip, visible};
use crate::url::HostPattern;

const TABLE_ROWS: usize = 20;
const ROWS_PER_WRITE: usize = 256;
const FOLLOW_INTERVAL: Duration = Duration::from_millis(100);

/// Show what was requested, decided and changed
///
/// The table holds the last 20 records; --json, --all and --since give all that match.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  muse audit --verdict deny --since 2h\n  muse audit --host '*.example.org' --follow"
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only this connector
    #[arg(long, value_name = "NAME")]
    connector: Option<String>,
    /// Only requests to this host, as in example.org, example.org:8443 or '*.example.org'
    #[arg(long)]
    host: Option<HostPattern>,
    /// Only requests with this verdict
    #[arg(long, value_parser = PossibleValuesParser::new(["allow", "ask", "deny"]).map(verdict))]
    verdict: Option<Verdict>,
    /// Only the session whose id starts like this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this kind of record, such as request, apply, grant or approve
    #[arg(long, value_name = "KIND")]
    event: Option<String>,
    /// From this time on: 2h (ago), 2026-03-01 or 2026-03-01T09:30 (local), or with Z or an offset
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,
    /// Only the last so many
    #[arg(short = 'n', long, value_name = "COUNT", visible_alias = "limit")]
    last: Option<usize>,
    /// Every record that matches
    #[arg(long, conflicts_with = "last")]
    all: bool,
    /// Keep printing records as they are written
    #[arg(short, long, conflicts_with = "until")]
    follow: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Check that no record was edited, removed or reordered
    Verify,
    /// Delete old files of the log, with the writes that they record
    Prune {
        /// Delete the files last written before this time: 30d (ago), 2026-03-01, or 0s for all
        #[arg(long, value_name = "TIME", value_parser = time)]
        before: Timestamp,
        /// Don't ask
        #[arg(long, short)]
        yes: bool,
    },
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    match args.command {
        Some(Command::Verify) => return verify(context),
        Some(Command::Prune { before, yes }) => return prune_log(context, before, yes),
        None => {}
    }
    let Args { connector, host, verdict, session, event, since, until, .. } = args;
    let everything = args.all || since.is_some() || context.out.json;
    let last = args.last.or((!everything).then_some(TABLE_ROWS));
    let filter = Filter { connector, host, verdict, session, event, since, until };
    let mut reader = Reader::new(&context.project()?.state_dir, filter, last)?;
    let mut next = || reader.next(args.follow).transpose();
    if args.follow {
        loop {
            print(context, std::iter::from_fn(&mut next))?;
            std::thread::sleep(FOLLOW_INTERVAL);
        }
    }
    let mut entries = std::iter::from_fn(next).take(last.unwrap_or(usize::MAX)).peekable();
    if entries.peek().is_none() && !context.out.json {
        print_status("no records");
    }
    print(context, entries)?;
    Ok(Exit::DONE)
}

fn print(context: &Context, mut entries: impl Iterator<Item = Result<Entry>>) -> Result<()> {
    if context.out.json {
        return context.out.json_lines(entries);
    }
    let (zone, palette) = (TimeZone::system(), Palette::for_stdout());
    loop {
        let rows = entries.by_ref().take(ROWS_PER_WRITE).map(|entry| Ok(format_row(&entry?, &zone, palette)));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        if rows.is_empty() {
            return Ok(());
        }
        context.out.print_escaped_line(&rows.join("\n"))?;
    }
}

/// Columns have fixed widths, so that rows can be printed as they come. Each field is escaped.
pub fn format_row(entry: &Entry, zone: &TimeZone, palette: Palette) -> String {
    let text = |field: &Option<String>| visible(field.as_deref().unwrap_or_default()).into_owned();
    let time = zone.to_datetime(entry.time).strftime("%F %T");
    let kind = entry.verdict.filter(|_| entry.event == "request").map_or(entry.event.as_str(), |v| v.as_str());
    let what = match entry.verdict {
        _ if entry.first_time.is_some() => format_coalesced(entry, zone),
        Some(_) => {
            let (target, operation) = (text(&entry.host) + &text(&entry.path), text(&entry.operation));
            let says_more = !target.ends_with(operation.rsplit(' ').next().unwrap_or_default());
            let operation = if says_more { format!(" {}", clip(&operation, 200)) } else { String::new() };
            let (method, reason) = (text(&entry.method), text(&entry.reason));
            format!("{method} {}{operation}{}  ({reason})", clip(&target, 200), outcome(entry))
        }
        None => text(&entry.detail),
    };
    let (session, connector) = (text(&entry.session), text(&entry.connector));
    let padded_kind = format!("{:7}", visible(kind));
    let kind = if entry.verdict.is_some() { palette.paint_verdict(&padded_kind) } else { padded_kind };
    format!("{time}  {session:8.8}  {connector:10}  {kind}  {what}")
}

/// A field whose value differs between the counted records is shown as `*`.
fn format_coalesced(entry: &Entry, zone: &TimeZone) -> String {
    let [method, host, path, reason, detail] = [&entry.method, &entry.host, &entry.path, &entry.reason, &entry.detail]
        .map(|field| visible(&clip(field.as_deref().unwrap_or("*"), 200)).into_owned());
    let description = match entry.verdict {
        Some(_) => format!("{method} {host}{}{path}  ({reason})", if entry.path.is_none() { "/" } else { "" }),
        None if entry.reason.is_some() && entry.detail.is_none() => format!("{reason}: {detail}"),
        None => detail,
    };
    let first_time = zone.to_datetime(entry.first_time.unwrap_or(entry.time)).strftime("%T");
    format!("{} more since {first_time}: {description}", entry.count)
}

fn outcome(entry: &Entry) -> String {
    let parts = [
        entry.status.map(|status| status.to_string()),
        entry.error.as_deref().map(|error| visible(error).into_owned()),
        entry.bytes.map(|bytes| indicatif::HumanBytes(bytes).to_string()),
        entry.elapsed_us.map(|micros| format!("{} ms", micros.div_ceil(1000))),
        entry.scrubbed.filter(|count| *count > 0).map(|count| format!("{count} scrubbed")),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { String::new() } else { format!(" -> {}", parts.join(", ")) }
}

fn verify(context: &Context) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    let report = audit::verify(&project.state_dir, &applied)?;
    if context.out.json {
        context.out.json_line(&report)?;
    } else {
        let findings = report.notes.iter().chain(&report.problems);
        let rows = findings.map(|found| [found.kind.to_owned(), found.place.clone(), found.message.clone()]);
        context.out.table(["finding", "place", "detail"], rows)?;
        let audit::Report { records, closed, running, killed, .. } = report;
        let state = if report.intact { "intact" } else { "NOT intact" };
        context
            .out
            .line(format!("{state}: {records} records; chains: {closed} closed, {running} running, {killed} killed"))?;
    }
    if report.intact {
        return Ok(Exit::DONE);
    }
    Err(Error::failed(format!("the audit log is not as muse wrote it (problems: {})", report.problem_count))
        .help("compare it with a backup or your log collector's copy; `muse state path` prints where it is"))
}

fn prune_log(context: &Context, cutoff: Timestamp, is_confirmed: bool) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    if !is_confirmed {
        confirm(&format!("Delete the audit files last written before {cutoff:.0}?"), "this deletes audit records")?;
    }
    let file_count = audit::prune_segments(&project, &applied, cutoff)?;
    print_status(format_args!("Audit files deleted: {file_count}."));
    Ok(Exit::DONE)
}

fn verdict(name: String) -> Verdict {
    [Verdict::Allow, Verdict::Ask].into_iter().find(|verdict| verdict.as_str() == name).unwrap_or(Verdict::Deny)
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || Timestamp::now().checked_sub(text.parse::<Period>().ok()?.0).ok();
    let local = || TimeZone::system().to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    let time = text.parse().ok().or_else(local).or_else(ago);
    time.ok_or("write how long ago, as in `2h`, or a time, as in `2026-03-01` or `2026-03-01T09:30`")
}
