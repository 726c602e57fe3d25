fn main() -> std::process::ExitCode {
    muse::cli::main()
}
