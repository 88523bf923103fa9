//! `relay inbox`

use std::io::{self, BufWriter};
use std::net::SocketAddr;
use std::path::PathBuf;

use inbox::{Config, Cursor, Format, KeyStatus, List, Scope, Store, TokenInfo};
use serde_json::json;
use shared::cli::{Exit, Stop, table};
use shared::say;
use shared::time::Clock;

use super::global::Global;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Take in a request of fetches
    Add {
        /// The request as JSON, or - for standard input
        file: PathBuf,
    },
    /// Take in requests and hand out rows over HTTP
    Serve {
        /// The address and port; port 0 picks a free one
        #[arg(long, default_value = "127.0.0.1:8471", value_name = "ADDR")]
        listen: SocketAddr,
    },
    /// Tell what became of each row of a request, and why
    Explain {
        /// The id in the request's answer
        request: String,
    },
    /// Print the rows, in the order in which they were added
    Export {
        /// Start after this cursor: that of the last row handled
        #[arg(long, default_value_t, value_name = "CURSOR")]
        after: Cursor,
        /// How to write them
        #[arg(long, value_enum, default_value = "jsonl")]
        format: Format,
        /// What to print
        #[arg(long, value_enum, default_value = "rows")]
        list: List,
    },
    /// Show each key's watermark and last fetch
    Status,
    /// Issue, list and revoke the server's tokens
    #[command(subcommand)]
    Token(TokenCommand),
}

#[derive(Debug, clap::Subcommand)]
enum TokenCommand {
    /// Make a token, and show it this once
    Issue {
        /// Who it is for, such as `collector`
        name: String,
        /// What it may do
        #[arg(long, value_enum)]
        scope: Scope,
    },
    /// List the tokens by name
    List,
    /// Refuse a token from now on
    Revoke {
        /// The name that it was issued under
        name: String,
    },
}

pub(crate) async fn run(args: Args, global: &Global) -> anyhow::Result<Exit> {
    let (config, json) = (Config::load(&global.config)?, global.json);
    match args.command {
        Command::Add { file } => {
            let answer = inbox::add_file(&file, &config, Clock::System.now())?;
            global.print(&answer, || say!("{answer}"))
        }
        Command::Serve { listen } => inbox::serve(listen, config, |at| announce(at, json)).await,
        Command::Explain { request } => {
            let explanation =
                Store::open_if_there(&config)?.explain(&request, Clock::System.now())?;
            global.print(&explanation, || say!("{}", explanation.to_string().trim_end()))
        }
        Command::Export { format: Format::Csv, .. } if json => {
            Err(Stop::bad_input("--json and --format csv ask for two formats; keep one").into())
        }
        Command::Export { after, format, list } => export(&config, list, after, format),
        Command::Status => {
            let keys = Store::open_if_there(&config)?.status()?;
            global.print(&keys, || say!("{}", status_table(&keys)))
        }
        Command::Token(command) => token(command, &config, global),
    }?;
    Ok(Exit::Done)
}

/// One line either way, for whatever started the server to wait for.
fn announce(address: SocketAddr, json: bool) {
    let url = format!("http://{address}");
    if json { say!("{}", json!({ "listening": url })) } else { say!("listening on {url}") }
}

fn export(config: &Config, list: List, after: Cursor, format: Format) -> anyhow::Result<()> {
    let out = BufWriter::new(io::stdout().lock());
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match inbox::export(&Store::open_if_there(config)?, list, after, format, out) {
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => Ok(()),
        outcome => outcome,
    }
}

fn token(command: TokenCommand, config: &Config, global: &Global) -> anyhow::Result<()> {
    let now = Clock::System.now();
    match command {
        TokenCommand::Issue { name, scope } => {
            let token = Store::open(config)?.issue_token(&name, scope, now)?;
            tracing::info!("`{name}` may {scope}; keep the token now, as it is not shown again");
            let issued = json!({ "name": name, "scope": scope, "token": token.expose() });
            global.print(&issued, || say!("{}", token.expose()))
        }
        TokenCommand::List => {
            let tokens = Store::open_if_there(config)?.tokens()?;
            global.print(&tokens, || say!("{}", token_table(&tokens)))
        }
        TokenCommand::Revoke { name } => {
            let revoked = Store::open_if_there(config)?.revoke_token(&name, now)?;
            global.print(&revoked, || say!("`{name}` is revoked"))
        }
    }
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

fn status_table(keys: &[KeyStatus]) -> String {
    if keys.is_empty() {
        return "the inbox has had no fetch yet".to_owned();
    }
    let rows = keys.iter().map(|key| {
        let last = &key.last_fetch;
        let is_empty =
            key.verified_empty.as_ref().is_some_and(|empty| empty.until == last.fetched_at);
        [
            key.key.to_string(),
            or_dash(key.watermark),
            last.fetched_at.to_string(),
            format!("{}{}", last.status, if is_empty { ", verified empty" } else { "" }),
            last.request.clone(),
            key.rows.to_string(),
            key.unreadable.to_string(),
        ]
    });
    table(["KEY", "WATERMARK", "LAST FETCH", "STATUS", "REQUEST", "ROWS", "UNREADABLE"], rows)
}

fn token_table(tokens: &[TokenInfo]) -> String {
    if tokens.is_empty() {
        return "there is no token; make one with `relay inbox token issue`".to_owned();
    }
    let rows = tokens.iter().map(|token| {
        let TokenInfo { name, scope, issued_at, revoked_at } = token;
        [name.clone(), scope.to_string(), issued_at.to_string(), or_dash(*revoked_at)]
    });
    table(["NAME", "SCOPE", "ISSUED", "REVOKED"], rows)
}
