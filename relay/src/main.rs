fn main() -> std::process::ExitCode {
    dispatch_relay::main()
}
