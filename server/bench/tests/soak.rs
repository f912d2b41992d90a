//! A short soak. `bench soak` is the long one.

use std::process::Command;

#[test]
fn fifty_kills_among_eight_processes_and_an_editor_lose_nothing() {
    let models = tempfile::tempdir().unwrap();
    let mut bench = Command::new(env!("CARGO_BIN_EXE_bench"));
    bench.arg("--binary").arg(dreamkeep_protocol_tests::binary_path()).arg("--models").arg(models.path());
    let output = bench.args(["soak", "--kills", "50", "--seed", "9"]).output().unwrap();
    let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap()).concat();
    assert!(output.status.success() && said.contains("acknowledged writes lost"), "{said}");
}
