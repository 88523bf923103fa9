fn main() -> std::process::ExitCode {
    dispatch_runner::main()
}
