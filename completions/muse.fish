# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_muse_global_optspecs
    string join \n config= user state-dir= json v/verbose q/quiet h/help V/version
end

function __fish_muse_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_muse_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_muse_using_subcommand
    set -l cmd (__fish_muse_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c muse -n "__fish_muse_needs_command" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_needs_command" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_needs_command" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_needs_command" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_needs_command" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_needs_command" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_needs_command" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_needs_command" -s V -l version -d 'Print version'
complete -c muse -n "__fish_muse_needs_command" -f -a "init" -d 'Start a muse.toml in this directory'
complete -c muse -n "__fish_muse_needs_command" -f -a "add" -d 'Add connectors, integrations or coding agents to muse.toml'
complete -c muse -n "__fish_muse_needs_command" -f -a "connectors" -d 'List the built-in kinds of connector, or draft one from an OpenAPI description'
complete -c muse -n "__fish_muse_needs_command" -f -a "validate" -d 'Check muse.toml, and report every mistake in it'
complete -c muse -n "__fish_muse_needs_command" -f -a "plan" -d 'Show what `muse apply` would change'
complete -c muse -n "__fish_muse_needs_command" -f -a "apply" -d 'Make muse.toml take effect, and store the credentials that it refers to'
complete -c muse -n "__fish_muse_needs_command" -f -a "status" -d 'Show the applied connectors and the health of each integration'
complete -c muse -n "__fish_muse_needs_command" -f -a "exec" -d 'Run a command in a sandbox, holding surrogates in place of credentials'
complete -c muse -n "__fish_muse_needs_command" -f -a "run" -d 'Make one call through the boundary, and print the reply\'s body'
complete -c muse -n "__fish_muse_needs_command" -f -a "explain" -d 'Show what would be decided about a request, without sending it'
complete -c muse -n "__fish_muse_needs_command" -f -a "mcp" -d 'Serve the agent\'s tools over MCP, on standard input and output'
complete -c muse -n "__fish_muse_needs_command" -f -a "approvals" -d 'Show the requests that are waiting for you'
complete -c muse -n "__fish_muse_needs_command" -f -a "approve" -d 'Let a waiting request through'
complete -c muse -n "__fish_muse_needs_command" -f -a "deny" -d 'Refuse a waiting request'
complete -c muse -n "__fish_muse_needs_command" -f -a "allow" -d 'Let the agent reach a host from now on'
complete -c muse -n "__fish_muse_needs_command" -f -a "grant" -d 'Approve requests before they are made'
complete -c muse -n "__fish_muse_needs_command" -f -a "grants" -d 'List the grants that are in force'
complete -c muse -n "__fish_muse_needs_command" -f -a "revoke" -d 'Take back grants, and approvals that haven\'t been used'
complete -c muse -n "__fish_muse_needs_command" -f -a "audit" -d 'Show what was requested, decided and changed'
complete -c muse -n "__fish_muse_needs_command" -f -a "secret" -d 'Enrol, extract, encrypt, list and remove credentials'
complete -c muse -n "__fish_muse_needs_command" -f -a "login" -d 'Log in to Google, GitHub or an MCP server, and store the tokens'
complete -c muse -n "__fish_muse_needs_command" -f -a "verify" -d 'Ask each service whether it accepts its stored credential'
complete -c muse -n "__fish_muse_needs_command" -f -a "key" -d 'Show or replace the master key, which opens the vault of every project'
complete -c muse -n "__fish_muse_needs_command" -f -a "poll" -d 'Run the integrations that are due, and store what is new as observations'
complete -c muse -n "__fish_muse_needs_command" -f -a "serve" -d 'Receive webhooks and poll every minute, in the foreground'
complete -c muse -n "__fish_muse_needs_command" -f -a "observations" -d 'List what the integrations have taken in'
complete -c muse -n "__fish_muse_needs_command" -f -a "ack" -d 'Mark an observation, and all before it, as done for one consumer'
complete -c muse -n "__fish_muse_needs_command" -f -a "documents" -d 'Show what became of each file in a watched folder'
complete -c muse -n "__fish_muse_needs_command" -f -a "history" -d 'Show an integration\'s past runs'
complete -c muse -n "__fish_muse_needs_command" -f -a "repo" -d 'Read a git integration\'s mirror'
complete -c muse -n "__fish_muse_needs_command" -f -a "metrics" -d 'Run a query on a Prometheus integration'
complete -c muse -n "__fish_muse_needs_command" -f -a "extract" -d 'Print the text of the PDF on standard input, under limits of memory and time'
complete -c muse -n "__fish_muse_needs_command" -f -a "doctor" -d 'Say which sandbox this machine gets, and try each HTTP client in it'
complete -c muse -n "__fish_muse_needs_command" -f -a "state" -d 'Find, move, back up and restore this project\'s state'
complete -c muse -n "__fish_muse_needs_command" -f -a "schema" -d 'Print the JSON schema of muse.toml, for editors and validators'
complete -c muse -n "__fish_muse_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c muse -n "__fish_muse_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand init" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand init" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand init" -l print -d 'Print only their tables, to add to a file that you have'
complete -c muse -n "__fish_muse_using_subcommand init" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand init" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand init" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand init" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand init" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand add" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand add" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand add" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand add" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand add" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand add" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand add" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -f -a "list" -d 'List the built-in kinds'
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -f -a "show" -d 'Print a built-in kind\'s file, which is also a start for one of your own'
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -f -a "import" -d 'Print a kind file drafted from an OpenAPI 2, 3.0 or 3.1 description, in JSON or YAML'
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -f -a "schema" -d 'Print the JSON schema of a kind file'
complete -c muse -n "__fish_muse_using_subcommand connectors; and not __fish_seen_subcommand_from list show import schema help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from list" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from list" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from list" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from list" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from list" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from show" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from show" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from show" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from show" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from show" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from show" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from import" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from import" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from import" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from import" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from import" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from import" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from import" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from schema" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from schema" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from schema" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from schema" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from schema" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from schema" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from schema" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from help" -f -a "list" -d 'List the built-in kinds'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from help" -f -a "show" -d 'Print a built-in kind\'s file, which is also a start for one of your own'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from help" -f -a "import" -d 'Print a kind file drafted from an OpenAPI 2, 3.0 or 3.1 description, in JSON or YAML'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from help" -f -a "schema" -d 'Print the JSON schema of a kind file'
complete -c muse -n "__fish_muse_using_subcommand connectors; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand validate" -l organisation -d 'Check this organisation policy instead' -r -F
complete -c muse -n "__fish_muse_using_subcommand validate" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand validate" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand validate" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand validate" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand validate" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand validate" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand validate" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand plan" -l rebind -d 'Let this stored credential go to its new destination' -r
complete -c muse -n "__fish_muse_using_subcommand plan" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand plan" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand plan" -l prune -d 'Delete the credentials and observations of what has left the file'
complete -c muse -n "__fish_muse_using_subcommand plan" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand plan" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand plan" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand plan" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand plan" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand apply" -l rebind -d 'Let this stored credential go to its new destination' -r
complete -c muse -n "__fish_muse_using_subcommand apply" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand apply" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand apply" -s y -l yes -d 'Don\'t ask'
complete -c muse -n "__fish_muse_using_subcommand apply" -l prune -d 'Delete the credentials and observations of what has left the file'
complete -c muse -n "__fish_muse_using_subcommand apply" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand apply" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand apply" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand apply" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand apply" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand status" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand status" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand status" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand status" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand status" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand status" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand status" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand exec" -l isolation -d 'How to confine the command [default: namespaces, or landlock where those are forbidden]' -r -f -a "namespaces\t'Its own files, processes and network; clients that ignore proxy variables work'
landlock\t'Landlock and seccomp, for machines that forbid namespaces; clients must use the proxy variables'
none\t'Not confined: surrogates and proxy variables only'"
complete -c muse -n "__fish_muse_using_subcommand exec" -l grant -d 'Allow matching requests for this run without asking, as in \'slack:chat.postMessage\'' -r
complete -c muse -n "__fish_muse_using_subcommand exec" -l on-new -d 'Run only if this consumer has new observations, named in MUSE_OBSERVATIONS; success acknowledges them' -r
complete -c muse -n "__fish_muse_using_subcommand exec" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand exec" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand exec" -l learn -d 'Ask about each unlisted host, whatever `[egress] unknown` says, and end with what `muse allow` would add'
complete -c muse -n "__fish_muse_using_subcommand exec" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand exec" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand exec" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand exec" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand exec" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand run" -s H -l header -d 'A header to send; may be repeated' -r
complete -c muse -n "__fish_muse_using_subcommand run" -s d -l data -d 'The body: text, @FILE, or @- for standard input. It is sent as JSON if it starts with { or [, and as a form if it is text with an =' -r
complete -c muse -n "__fish_muse_using_subcommand run" -l timeout -d 'Give up if the whole call takes longer, as in 30s [default: no limit]' -r
complete -c muse -n "__fish_muse_using_subcommand run" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand run" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand run" -s i -l include -d 'Print the reply\'s status and headers too, on standard error'
complete -c muse -n "__fish_muse_using_subcommand run" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand run" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand run" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand run" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand run" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand explain" -l connector -d 'The connector whose surrogate it presents, where several share the URL' -r
complete -c muse -n "__fish_muse_using_subcommand explain" -s H -l header -d 'A header to send; may be repeated' -r
complete -c muse -n "__fish_muse_using_subcommand explain" -s d -l data -d 'The body: text, @FILE, or @- for standard input. It is sent as JSON if it starts with { or [, and as a form if it is text with an =' -r
complete -c muse -n "__fish_muse_using_subcommand explain" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand explain" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand explain" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand explain" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand explain" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand explain" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand explain" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand mcp" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand mcp" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand mcp" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand mcp" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand mcp" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand mcp" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand mcp" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand approvals" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand approvals" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand approvals" -l body -d 'Show each in full, with its body. With an ID, print only the body, byte for byte into a pipe'
complete -c muse -n "__fish_muse_using_subcommand approvals" -s w -l watch -d 'Answer requests as they come, and show denials. Without a terminal, or with --json, print them as they come'
complete -c muse -n "__fish_muse_using_subcommand approvals" -l all -d 'Those of every project'
complete -c muse -n "__fish_muse_using_subcommand approvals" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand approvals" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand approvals" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand approvals" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand approvals" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand approve" -l scope -d 'For one request, one session, or until revoked [default: once, unless --ttl is given]' -r -f -a "once\t''
session\t''
perpetual\t''"
complete -c muse -n "__fish_muse_using_subcommand approve" -l ttl -d 'For any number of requests in this time, as in 30m or 1h; with --scope, for no longer than this' -r
complete -c muse -n "__fish_muse_using_subcommand approve" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand approve" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand approve" -l always -d 'Also add the narrowest rule that covers it to muse.toml, and apply only that'
complete -c muse -n "__fish_muse_using_subcommand approve" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand approve" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand approve" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand approve" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand approve" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand deny" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand deny" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand deny" -l all -d 'Every waiting request'
complete -c muse -n "__fish_muse_using_subcommand deny" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand deny" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand deny" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand deny" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand deny" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand allow" -l connector -d 'Add them, as patterns, to this connector\'s `allow`' -r
complete -c muse -n "__fish_muse_using_subcommand allow" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand allow" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand allow" -l tunnel -d 'Add them to `[egress] tunnel`, as HOST:PORT. A tunnel is not inspected'
complete -c muse -n "__fish_muse_using_subcommand allow" -s y -l yes -d 'Add what is offered without asking'
complete -c muse -n "__fish_muse_using_subcommand allow" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand allow" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand allow" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand allow" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand allow" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand grant" -l scope -d 'For one request, one session, or until revoked [default: once, unless --ttl is given]' -r -f -a "once\t''
session\t''
perpetual\t''"
complete -c muse -n "__fish_muse_using_subcommand grant" -l ttl -d 'For any number of requests in this time, as in 30m or 1h; with --scope, for no longer than this' -r
complete -c muse -n "__fish_muse_using_subcommand grant" -l only -d 'Only what matches, as in \'chat.postMessage channel=C0123\' or \'POST /repos/acme/app/issues\'' -r
complete -c muse -n "__fish_muse_using_subcommand grant" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand grant" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand grant" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand grant" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand grant" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand grant" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand grant" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand grants" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand grants" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand grants" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand grants" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand grants" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand grants" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand grants" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand revoke" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand revoke" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand revoke" -l all -d 'Those of every connector'
complete -c muse -n "__fish_muse_using_subcommand revoke" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand revoke" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand revoke" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand revoke" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand revoke" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l connector -d 'Only this connector' -r
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l host -d 'Only requests to this host, as in example.org, example.org:8443 or \'*.example.org\'' -r
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l verdict -d 'Only requests with this verdict' -r -f -a "allow\t''
ask\t''
deny\t''"
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l session -d 'Only the session whose id starts like this' -r
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l event -d 'Only this kind of record, such as request, apply, grant or approve' -r
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l since -d 'From this time on: 2h (ago), 2026-03-01 or 2026-03-01T09:30 (local), or with Z or an offset' -r
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l until -d 'Before this time' -r
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -s n -l last -l limit -d 'Only the last so many' -r
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l all -d 'Every record that matches'
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -s f -l follow -d 'Keep printing records as they are written'
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -f -a "verify" -d 'Check that no record was edited, removed or reordered'
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -f -a "prune" -d 'Delete old files of the log, with the writes that they record'
complete -c muse -n "__fish_muse_using_subcommand audit; and not __fish_seen_subcommand_from verify prune help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from verify" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from verify" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from verify" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from verify" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from verify" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from verify" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from verify" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from prune" -l before -d 'Delete the files last written before this time: 30d (ago), 2026-03-01, or 0s for all' -r
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from prune" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from prune" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from prune" -s y -l yes -d 'Don\'t ask'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from prune" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from prune" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from prune" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from prune" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from prune" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from help" -f -a "verify" -d 'Check that no record was edited, removed or reordered'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from help" -f -a "prune" -d 'Delete old files of the log, with the writes that they record'
complete -c muse -n "__fish_muse_using_subcommand audit; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -f -a "set" -d 'Store a credential for an applied connector or integration'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -f -a "import" -d 'Move a credential out of a plaintext file and into the vault'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -f -a "extract" -d 'Remove stored credentials from a .env file, and keep everything else in it'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -f -a "encrypt" -d 'Print an `enc:` value for muse.toml that is safe to commit'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -f -a "list" -d 'List the credentials, with where each came from and where it may go, but never its value'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -f -a "remove" -d 'Delete a credential from the vault'
complete -c muse -n "__fish_muse_using_subcommand secret; and not __fish_seen_subcommand_from set import extract encrypt list remove help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from set" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from set" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from set" -l no-verify -d 'Store it without asking the service whether it works'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from set" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from set" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from set" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from set" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from set" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from import" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from import" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from import" -l no-verify -d 'Store it without asking the service whether it works'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from import" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from import" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from import" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from import" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from import" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from extract" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from extract" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from extract" -l yes -d 'Don\'t ask for confirmation'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from extract" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from extract" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from extract" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from extract" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from extract" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from encrypt" -s r -l recipient -d 'Encrypt for this public key too, as `muse key show` prints it' -r
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from encrypt" -s R -l recipients-file -d 'Encrypt for the public keys in this file too, one a line' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from encrypt" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from encrypt" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from encrypt" -l stored -d 'Encrypt the secret that muse already has for this name, in place of a new one'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from encrypt" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from encrypt" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from encrypt" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from encrypt" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from encrypt" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from list" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from list" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from list" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from list" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from list" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from remove" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from remove" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from remove" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from remove" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from remove" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from remove" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from remove" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from help" -f -a "set" -d 'Store a credential for an applied connector or integration'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from help" -f -a "import" -d 'Move a credential out of a plaintext file and into the vault'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from help" -f -a "extract" -d 'Remove stored credentials from a .env file, and keep everything else in it'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from help" -f -a "encrypt" -d 'Print an `enc:` value for muse.toml that is safe to commit'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from help" -f -a "list" -d 'List the credentials, with where each came from and where it may go, but never its value'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from help" -f -a "remove" -d 'Delete a credential from the vault'
complete -c muse -n "__fish_muse_using_subcommand secret; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand login" -l client-file -d 'The JSON of your OAuth client, as Google\'s console saves it [default: the client of the last login]' -r -F
complete -c muse -n "__fish_muse_using_subcommand login" -l client-id -d 'The id of your GitHub app, which must have the device flow enabled, or of your client at an MCP server' -r
complete -c muse -n "__fish_muse_using_subcommand login" -l scope -d 'Ask for this scope in place of those that muse would choose; may be repeated' -r
complete -c muse -n "__fish_muse_using_subcommand login" -l port -d 'The port on 127.0.0.1 to which the browser returns [default: any free one]' -r
complete -c muse -n "__fish_muse_using_subcommand login" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand login" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand login" -l no-browser -d 'Print the address to visit, and open nothing'
complete -c muse -n "__fish_muse_using_subcommand login" -l no-verify -d 'Store it without asking the service whether it works'
complete -c muse -n "__fish_muse_using_subcommand login" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand login" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand login" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand login" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand login" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand verify" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand verify" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand verify" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand verify" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand verify" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand verify" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand verify" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -f -a "show" -d 'Print the key\'s public half, which a teammate passes to `--recipient`'
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -f -a "rotate" -d 'Make a new key, and encrypt every vault to it'
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -f -a "prune" -d 'Delete the old keys that `muse key rotate` kept'
complete -c muse -n "__fish_muse_using_subcommand key; and not __fish_seen_subcommand_from show rotate prune help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from show" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from show" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from show" -l secret -d 'Print the secret half instead, to put in a password manager or in MUSE_AGE_KEY'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from show" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from show" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from show" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from show" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from rotate" -l to -d 'Write the new key here, and leave the old one where it is. MUSE_AGE_KEY and its command need this' -r -F
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from rotate" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from rotate" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from rotate" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from rotate" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from rotate" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from rotate" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from rotate" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from prune" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from prune" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from prune" -s y -l yes -d 'Don\'t ask'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from prune" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from prune" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from prune" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from prune" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from prune" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from help" -f -a "show" -d 'Print the key\'s public half, which a teammate passes to `--recipient`'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from help" -f -a "rotate" -d 'Make a new key, and encrypt every vault to it'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from help" -f -a "prune" -d 'Delete the old keys that `muse key rotate` kept'
complete -c muse -n "__fish_muse_using_subcommand key; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand poll" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand poll" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand poll" -l force -d 'Run them even if they aren\'t due'
complete -c muse -n "__fish_muse_using_subcommand poll" -l baseline -d 'Note what is there now without making observations of it'
complete -c muse -n "__fish_muse_using_subcommand poll" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand poll" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand poll" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand poll" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand poll" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand serve" -l listen -d 'A port on loopback, or HOST:PORT. It speaks plain HTTP, so put a TLS proxy before any other address' -r
complete -c muse -n "__fish_muse_using_subcommand serve" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand serve" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand serve" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand serve" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand serve" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand serve" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand serve" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -l after -d 'Only those after this id' -r
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -l consumer -d 'Only those that this consumer has not acknowledged with `muse ack`' -r
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -l search -d 'Only those with all of these words; "a phrase" and prefix* work too' -r
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -l integration -d 'Only those of this integration' -r
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -s n -l limit -d 'Only the first so many' -r
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -f -a "show" -d 'Show one observation whole, with where it came from'
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -f -a "consumers" -d 'List the consumers, and how far each has come'
complete -c muse -n "__fish_muse_using_subcommand observations; and not __fish_seen_subcommand_from show consumers help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from show" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from show" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from show" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from show" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from show" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from show" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from consumers" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from consumers" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from consumers" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from consumers" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from consumers" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from consumers" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from consumers" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from help" -f -a "show" -d 'Show one observation whole, with where it came from'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from help" -f -a "consumers" -d 'List the consumers, and how far each has come'
complete -c muse -n "__fish_muse_using_subcommand observations; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand ack" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand ack" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand ack" -l forget -d 'Remove the consumer: retention stops waiting for it, and if it is used again it starts from the oldest'
complete -c muse -n "__fish_muse_using_subcommand ack" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand ack" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand ack" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand ack" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand ack" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand documents" -l status -d 'Show only the files with this status' -r -f -a "ingested\t''
duplicate\t''
rejected\t''
failed\t''
waiting\t''"
complete -c muse -n "__fish_muse_using_subcommand documents" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand documents" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand documents" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand documents" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand documents" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand documents" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand documents" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand history" -l limit -d 'Show only the newest so many [default: 20 in a table, all with --json]' -r
complete -c muse -n "__fish_muse_using_subcommand history" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand history" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand history" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand history" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand history" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand history" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand history" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand repo; and not __fish_seen_subcommand_from read cochange help" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand repo; and not __fish_seen_subcommand_from read cochange help" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand repo; and not __fish_seen_subcommand_from read cochange help" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand repo; and not __fish_seen_subcommand_from read cochange help" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand repo; and not __fish_seen_subcommand_from read cochange help" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand repo; and not __fish_seen_subcommand_from read cochange help" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand repo; and not __fish_seen_subcommand_from read cochange help" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand repo; and not __fish_seen_subcommand_from read cochange help" -f -a "read" -d 'Print one file as it was at one commit'
complete -c muse -n "__fish_muse_using_subcommand repo; and not __fish_seen_subcommand_from read cochange help" -f -a "cochange" -d 'List the files that change together, commonest first'
complete -c muse -n "__fish_muse_using_subcommand repo; and not __fish_seen_subcommand_from read cochange help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from read" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from read" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from read" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from read" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from read" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from read" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from read" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from cochange" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from cochange" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from cochange" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from cochange" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from cochange" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from cochange" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from cochange" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from help" -f -a "read" -d 'Print one file as it was at one commit'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from help" -f -a "cochange" -d 'List the files that change together, commonest first'
complete -c muse -n "__fish_muse_using_subcommand repo; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand metrics" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand metrics" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand metrics" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand metrics" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand metrics" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand metrics" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand metrics" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand extract" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand extract" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand extract" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand extract" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand extract" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand extract" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand extract" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand doctor" -l isolation -d 'Try the clients at this level [default: the one that `muse exec` would choose]' -r -f -a "namespaces\t'Its own files, processes and network; clients that ignore proxy variables work'
landlock\t'Landlock and seccomp, for machines that forbid namespaces; clients must use the proxy variables'
none\t'Not confined: surrogates and proxy variables only'"
complete -c muse -n "__fish_muse_using_subcommand doctor" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand doctor" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand doctor" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand doctor" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand doctor" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand doctor" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand doctor" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -f -a "path" -d 'Print the folder that holds the vault, the database and the audit log'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -f -a "list" -d 'List the projects that have state in the default place'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -f -a "adopt" -d 'Take over the state that this project left behind when its folder moved'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -f -a "export" -d 'Write the vault and the database to one encrypted file'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -f -a "import" -d 'Replace this project\'s state with an export'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -f -a "reset" -d 'Go on with an empty database after the old one was lost'
complete -c muse -n "__fish_muse_using_subcommand state; and not __fish_seen_subcommand_from path list adopt export import reset help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from path" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from path" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from path" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from path" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from path" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from path" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from path" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from list" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from list" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from list" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from list" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from list" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from adopt" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from adopt" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from adopt" -s y -l yes -d 'Don\'t ask'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from adopt" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from adopt" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from adopt" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from adopt" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from adopt" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -s r -l recipient -d 'Encrypt for this public key too, as `muse key show` prints it' -r
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -s R -l recipients-file -d 'Encrypt for the public keys in this file too, one a line' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -l no-secrets -d 'Only cursors, ledgers and observations, for a CI cache'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -l plain -d 'Don\'t encrypt it, for a runner that has no lasting key'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from export" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from import" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from import" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from import" -l no-secrets -d 'Leave the vault alone, whatever the file holds. For a cache that others can write'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from import" -s y -l yes -d 'Don\'t ask'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from import" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from import" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from import" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from import" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from import" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from reset" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from reset" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from reset" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from reset" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from reset" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from reset" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from reset" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from help" -f -a "path" -d 'Print the folder that holds the vault, the database and the audit log'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from help" -f -a "list" -d 'List the projects that have state in the default place'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from help" -f -a "adopt" -d 'Take over the state that this project left behind when its folder moved'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from help" -f -a "export" -d 'Write the vault and the database to one encrypted file'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from help" -f -a "import" -d 'Replace this project\'s state with an export'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from help" -f -a "reset" -d 'Go on with an empty database after the old one was lost'
complete -c muse -n "__fish_muse_using_subcommand state; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand schema" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand schema" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand schema" -l organisation -d 'Print that of the organisation policy instead'
complete -c muse -n "__fish_muse_using_subcommand schema" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand schema" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand schema" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand schema" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand schema" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand completions" -l config -d 'The config file [default: the nearest muse.toml, from here upward]' -r -F
complete -c muse -n "__fish_muse_using_subcommand completions" -l state-dir -d 'Where the vault, the database and the audit log are kept' -r -F
complete -c muse -n "__fish_muse_using_subcommand completions" -l user -d 'Work on the user config, whose accounts every project can name'
complete -c muse -n "__fish_muse_using_subcommand completions" -l json -d 'Print one JSON object a line'
complete -c muse -n "__fish_muse_using_subcommand completions" -s v -l verbose -d 'Print each decision of the boundary on standard error'
complete -c muse -n "__fish_muse_using_subcommand completions" -s q -l quiet -d 'Print only data, questions, warnings and errors'
complete -c muse -n "__fish_muse_using_subcommand completions" -s h -l help -d 'Print help'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "init" -d 'Start a muse.toml in this directory'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "add" -d 'Add connectors, integrations or coding agents to muse.toml'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "connectors" -d 'List the built-in kinds of connector, or draft one from an OpenAPI description'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "validate" -d 'Check muse.toml, and report every mistake in it'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "plan" -d 'Show what `muse apply` would change'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "apply" -d 'Make muse.toml take effect, and store the credentials that it refers to'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "status" -d 'Show the applied connectors and the health of each integration'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "exec" -d 'Run a command in a sandbox, holding surrogates in place of credentials'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "run" -d 'Make one call through the boundary, and print the reply\'s body'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "explain" -d 'Show what would be decided about a request, without sending it'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "mcp" -d 'Serve the agent\'s tools over MCP, on standard input and output'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "approvals" -d 'Show the requests that are waiting for you'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "approve" -d 'Let a waiting request through'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "deny" -d 'Refuse a waiting request'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "allow" -d 'Let the agent reach a host from now on'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "grant" -d 'Approve requests before they are made'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "grants" -d 'List the grants that are in force'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "revoke" -d 'Take back grants, and approvals that haven\'t been used'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "audit" -d 'Show what was requested, decided and changed'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "secret" -d 'Enrol, extract, encrypt, list and remove credentials'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "login" -d 'Log in to Google, GitHub or an MCP server, and store the tokens'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "verify" -d 'Ask each service whether it accepts its stored credential'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "key" -d 'Show or replace the master key, which opens the vault of every project'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "poll" -d 'Run the integrations that are due, and store what is new as observations'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "serve" -d 'Receive webhooks and poll every minute, in the foreground'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "observations" -d 'List what the integrations have taken in'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "ack" -d 'Mark an observation, and all before it, as done for one consumer'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "documents" -d 'Show what became of each file in a watched folder'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "history" -d 'Show an integration\'s past runs'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "repo" -d 'Read a git integration\'s mirror'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "metrics" -d 'Run a query on a Prometheus integration'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "extract" -d 'Print the text of the PDF on standard input, under limits of memory and time'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "doctor" -d 'Say which sandbox this machine gets, and try each HTTP client in it'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "state" -d 'Find, move, back up and restore this project\'s state'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "schema" -d 'Print the JSON schema of muse.toml, for editors and validators'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c muse -n "__fish_muse_using_subcommand help; and not __fish_seen_subcommand_from init add connectors validate plan apply status exec run explain mcp approvals approve deny allow grant grants revoke audit secret login verify key poll serve observations ack documents history repo metrics extract doctor state schema completions help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from connectors" -f -a "list" -d 'List the built-in kinds'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from connectors" -f -a "show" -d 'Print a built-in kind\'s file, which is also a start for one of your own'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from connectors" -f -a "import" -d 'Print a kind file drafted from an OpenAPI 2, 3.0 or 3.1 description, in JSON or YAML'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from connectors" -f -a "schema" -d 'Print the JSON schema of a kind file'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from audit" -f -a "verify" -d 'Check that no record was edited, removed or reordered'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from audit" -f -a "prune" -d 'Delete old files of the log, with the writes that they record'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from secret" -f -a "set" -d 'Store a credential for an applied connector or integration'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from secret" -f -a "import" -d 'Move a credential out of a plaintext file and into the vault'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from secret" -f -a "extract" -d 'Remove stored credentials from a .env file, and keep everything else in it'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from secret" -f -a "encrypt" -d 'Print an `enc:` value for muse.toml that is safe to commit'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from secret" -f -a "list" -d 'List the credentials, with where each came from and where it may go, but never its value'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from secret" -f -a "remove" -d 'Delete a credential from the vault'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from key" -f -a "show" -d 'Print the key\'s public half, which a teammate passes to `--recipient`'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from key" -f -a "rotate" -d 'Make a new key, and encrypt every vault to it'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from key" -f -a "prune" -d 'Delete the old keys that `muse key rotate` kept'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from observations" -f -a "show" -d 'Show one observation whole, with where it came from'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from observations" -f -a "consumers" -d 'List the consumers, and how far each has come'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from repo" -f -a "read" -d 'Print one file as it was at one commit'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from repo" -f -a "cochange" -d 'List the files that change together, commonest first'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from state" -f -a "path" -d 'Print the folder that holds the vault, the database and the audit log'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from state" -f -a "list" -d 'List the projects that have state in the default place'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from state" -f -a "adopt" -d 'Take over the state that this project left behind when its folder moved'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from state" -f -a "export" -d 'Write the vault and the database to one encrypted file'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from state" -f -a "import" -d 'Replace this project\'s state with an export'
complete -c muse -n "__fish_muse_using_subcommand help; and __fish_seen_subcommand_from state" -f -a "reset" -d 'Go on with an empty database after the old one was lost'
