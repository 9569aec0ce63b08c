//! A Slurm cluster of one node, on loopback. `scripts/setup slurm` installs its programs.

use std::fs;
use std::net::TcpListener;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::support::{Started, wait_for};
use crate::workspace::Ended;

pub struct Cluster {
    daemons: Vec<Started>,
    folder: TempDir,
}

impl Cluster {
    pub fn start() -> Cluster {
        let mut cluster =
            Cluster { daemons: Vec::new(), folder: TempDir::with_prefix("flow-slurm-").unwrap() };
        let folder = cluster.folder.path().display().to_string();
        let [user, host] =
            [["id", "-un"], ["hostname", "-s"]].map(|[program, flag]| cluster.ask(program, flag));
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [controller, node] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let settings = format!(
            "ClusterName=flow
             SlurmctldHost={host}(127.0.0.1)
             SlurmctldPort={controller}
             SlurmdPort={node}
             CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
             SlurmUser={user}
             SlurmdUser={user}
             AuthInfo=socket={folder}/munge.socket
             StateSaveLocation={folder}/state
             SlurmdSpoolDir={folder}/spool
             SlurmctldPidFile={folder}/slurmctld.pid
             SlurmdPidFile={folder}/slurmd.pid
             MailProg=/bin/true
             ProctrackType=proctrack/linuxproc
             TaskPlugin=task/none
             SlurmdParameters=config_overrides
             SelectType=select/cons_tres
             SelectTypeParameters=CR_CPU
             SchedulerParameters=batch_sched_delay=0
             NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=8
             PartitionName=all Nodes=node Default=YES State=UP\n"
        );
        fs::write(format!("{folder}/slurm.conf"), settings).unwrap();
        fs::write(
            format!("{folder}/munge.key"),
            std::iter::repeat_with(|| fastrand::u8(..)).take(64).collect::<Vec<_>>(),
        )
        .unwrap();

        let files = [("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed")];
        let files = files.map(|(option, extension)| format!("--{option}={folder}/munge.{extension}"));
        cluster.launch(
            "munged",
            ["--foreground", "--force"].into_iter().chain(files.iter().map(String::as_str)),
        );
        wait_for("munged", || cluster.folder.path().join("munge.socket").exists().then_some(()));
        cluster.launch("slurmctld", ["-D"]);
        cluster.launch("slurmd", ["-D", "-N", "node"]);
        wait_for("the node", || (cluster.ask("sinfo", "--noheader --format=%T") == "idle").then_some(()));
        cluster
    }

    /// Points a command at this cluster, and at no other.
    pub fn reach(&self, mut command: Command) -> Command {
        let is_slurms = |name: &str| ["SLURM_", "SBATCH_"].iter().any(|start| name.starts_with(start));
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_slurms(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command.env("SLURM_CONF", self.folder.path().join("slurm.conf"));
        command
    }

    /// What a program prints.
    pub fn ask(&self, program: &str, arguments: &str) -> String {
        Ended::of(self.reach(Command::new(program)).args(arguments.split(' '))).stdout.trim().into()
    }

    fn launch<'a>(&mut self, daemon: &str, arguments: impl IntoIterator<Item = &'a str>) {
        let log = fs::File::create(self.folder.path().join(daemon).with_extension("log")).unwrap();
        let mut command = self.reach(Command::new(daemon));
        command.env("PATH", std::env::var("PATH").unwrap() + ":/usr/sbin").current_dir(self.folder.path());
        let child =
            command.args(arguments).stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        self.daemons
            .push(Started(child.unwrap_or_else(|cause| panic!("{daemon}: {cause}; see scripts/setup"))));
    }
}

/// The daemons are killed as they are dropped, but their jobs would outlive them.
impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for daemon in ["munged", "slurmctld", "slurmd"] {
                let log = fs::read_to_string(self.folder.path().join(daemon).with_extension("log"));
                eprintln!("{daemon}:\n{}", log.unwrap_or_default());
            }
            if self.daemons.len() == 3 {
                self.ask("scancel", "--partition=all");
                std::thread::sleep(std::time::Duration::from_secs(3));
            }
        }
    }
}
