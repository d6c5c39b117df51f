//! Commands as they go on the wire.

use redis::Cmd;

/// A pipeline that allocates nothing for each command. `redis::Pipeline` does, which slows `benches/run migrate`.
#[derive(Default)]
pub(super) struct Packed {
    pub bytes: Vec<u8>,
    pub count: usize,
    scratch: Cmd,
}

impl Packed {
    /// Adds a command, whose name may be two words.
    pub fn add(&mut self, name: &str, arguments: impl FnOnce(&mut Cmd) -> &mut Cmd) {
        self.scratch.clear();
        name.split(' ').for_each(|word| _ = self.scratch.arg(word));
        arguments(&mut self.scratch).write_packed_command(&mut self.bytes);
        self.count += 1;
    }

    pub fn add_command(&mut self, command: &Cmd) {
        command.write_packed_command(&mut self.bytes);
        self.count += 1;
    }
}
