//! A shell command that does not outlive us. One that switched the clients after the hold had ended would lose writes.

use std::{
    fs::File,
    io,
    process::{Child, Command, Stdio},
};

pub struct Job {
    pub shell: Child,
    /// Leads the job's process group, and kills all of it when its input ends, as it does if we die.
    #[cfg(unix)]
    watchdog: Child,
}

fn spawn(shell: &mut Command, output: &File) -> io::Result<Child> {
    shell.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()
}

/// In a process group of its own, the job is also out of reach of the first Ctrl-C.
#[cfg(unix)]
impl Job {
    pub fn start(script: &str, output: &File) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        let mut watchdog = Command::new("sh");
        watchdog.args(["-c", "read -r _; kill -9 0"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let watchdog = watchdog.process_group(0).spawn()?;
        let shell = spawn(Command::new("sh").args(["-c", script]).process_group(watchdog.id() as i32), output)?;
        Ok(Self { shell, watchdog })
    }

    /// Spares what the job has left running, such as a proxy.
    pub fn finish(mut self) -> io::Result<()> {
        self.watchdog.kill()?;
        self.watchdog.wait().map(drop)
    }

    pub fn kill(mut self) -> io::Result<()> {
        // A job that has tried to read the terminal is stopped, and so is the watchdog.
        let group = format!("-{}", self.watchdog.id());
        Command::new("sh").args(["-c", r#"kill -9 "$0""#, &group]).status()?;
        self.shell.kill()?;
        self.shell.wait().and(self.watchdog.wait()).map(drop)
    }
}

#[cfg(windows)]
impl Job {
    pub fn start(script: &str, output: &File) -> io::Result<Self> {
        use std::os::windows::process::CommandExt;
        Ok(Self { shell: spawn(Command::new("cmd").arg("/C").raw_arg(script), output)? })
    }

    pub fn finish(self) -> io::Result<()> {
        Ok(())
    }

    pub fn kill(mut self) -> io::Result<()> {
        self.shell.kill()
    }
}
