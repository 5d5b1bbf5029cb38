fn main() -> std::process::ExitCode {
    verify::main()
}
