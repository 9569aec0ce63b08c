//! The cache answers only for what it has built.

use std::fs::{self, File};

use crate::workspace::{Ended, Workspace};

impl Workspace {
    /// Has Icarus note each build, and add the file `version` to its version.
    fn counting_builds() -> Workspace {
        let here = Workspace::new();
        let script = "if [ \"$1\" = -V ]; then echo \"Icarus $(cat \"$here/version\")\"; exit; fi\n\
                      echo >>\"$here/builds\"; exec \"$real\" \"$@\"";
        here.stand_in("iverilog", script).write("version", "1").write("builds", "");
        here
    }

    fn builds(&self) -> usize {
        self.text("builds").lines().count()
    }

    /// Keeps the file's length and time.
    fn edit_unseen(&self, name: &str, old: &str, new: &str) {
        let (time, text) = (fs::metadata(self.path(name)).unwrap().modified().unwrap(), self.text(name));
        assert!(old.len() == new.len() && text.contains(old));
        self.write(name, text.replace(old, new));
        File::open(self.path(name)).unwrap().set_modified(time).unwrap();
    }
}

#[test]
fn a_changed_verilog_file_or_version_is_built_again() {
    let here = Workspace::counting_builds();
    let run = || Ended::of(&mut here.scale("--rtl icarus --rtl-dir rtl --vcd waves"));
    here.flow("rtl --machine tiny -o rtl").exits(0);
    run().exits(0);
    run().exits(0);
    assert_eq!(here.builds(), 1);
    here.edit_unseen("version", "1", "2");
    run().exits(0);
    assert_eq!(here.builds(), 2);
    here.edit_unseen("rtl/cluster/flow_multiplier.v", "first_q + second_q", "first_q & second_q");
    run().exits(1).complains("the RTL differs");
}

#[test]
fn a_changed_machine_is_built_again() {
    let here = Workspace::counting_builds();
    let run = || {
        let mut command = here.command(&(crate::SCALE.replace("tiny", "m.toml") + " --rtl icarus"));
        command.envs(here.scale("").get_envs().map(|(name, value)| (name, value.unwrap())));
        Ended::of(&mut command).exits(0)
    };
    here.write("m.toml", "base = \"tiny\"\nlanes = 1\n");
    run();
    here.edit_unseen("m.toml", "1", "3");
    run();
    assert_eq!(here.builds(), 2);
}

#[test]
fn a_damaged_entry_is_built_again() {
    let here = Workspace::counting_builds();
    Ended::of(&mut here.scale("--rtl icarus")).exits(0);
    let model = format!("cache/{}/model.vvp", here.names_in("cache")[0]);
    here.write(&model, &here.bytes(&model)[..1000]);
    Ended::of(&mut here.scale("--rtl icarus")).exits(0);
    assert_eq!(here.builds(), 2);
}

#[test]
fn runs_at_once_share_one_build() {
    let here = Workspace::counting_builds();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| Ended::of(&mut here.scale("--rtl icarus --vcd waves")).exits(0));
        }
    });
    assert_eq!((here.builds(), here.names_in("cache").len()), (1, 1));
    here.flow("diff waves/reference.vcd waves/rtl.vcd").exits(0);
}
