//! What `flow run` does. `pipeline` takes one program through compiler, evaluator and co-simulation; a command
//! line calls it once, and a rhai scenario (`script`) as often as it likes.

mod argument;
mod board;
mod call;
mod compare;
mod direct;
mod error;
mod measure;
mod models;
mod pipeline;
mod place;
mod progress;
mod report;
mod request;
mod sandbox;
mod script;
mod simulation;
mod source;
mod summary;
mod timeline;
mod verdict;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use flow_data::Outputs;

pub use error::{Error, Kind, Result};
pub use models::{build_model, verilog};
pub use place::Place;
pub use progress::{hide_progress, showing};
pub use report::{Report, Status, Totals};
pub use request::{Options, Request, Rtl, SerialPort};
pub use sandbox::{OUT_DIR, Sandbox};
pub use source::{check, compile, load_machine};
pub use summary::counted;

/// The runs of one command.
#[derive(Default)]
struct Session {
    /// Written only once every run and check has passed.
    outputs: Outputs,
    reports: Vec<Report>,
    models: models::Models,
    connection: Option<flow_board::Connection>,
    watch: Arc<sandbox::Watch>,
    /// The call that was last simulated.
    latest: Option<Rc<call::Call>>,
}

pub struct Outcome {
    /// The runs that ended well, even if something failed after them.
    pub runs: Vec<Report>,
    /// The files written, or the failure.
    pub written: Result<Vec<PathBuf>>,
}

impl Outcome {
    pub fn status(&self) -> Status {
        if self.written.is_ok() { Status::of(&self.runs) } else { Status::Fail }
    }
}

/// Runs a bundled application, a `.flow` program or a `.rhai` scenario.
pub fn run(target: &Path, request: &Request) -> Outcome {
    run_in(Sandbox::default(), target, request)
}

/// As [`run`], with a folder and limits.
pub fn run_in(sandbox: Sandbox, target: &Path, request: &Request) -> Outcome {
    let mut session = Session::default();
    let ended = request.check_paths(&mut session.outputs).and_then(|()| {
        let target = find(target, "rhai")?;
        let is_script = target.path().extension() == Some("rhai".as_ref());
        let megabytes = sandbox.megabytes.or(is_script.then_some(sandbox::USUAL_MEGABYTES));
        session.watch = Arc::new(sandbox::Watch::new(Sandbox { megabytes, ..sandbox }));
        session.watch.clone().over(|| {
            let ended = match is_script {
                true => script::run(&mut session, &target, request),
                false => direct::run(&mut session, target, request),
            };
            ended.map_err(|error| session.keep_traces(error))
        })
    });
    let written = ended.and_then(|()| Ok(session.outputs.commit()?));
    Outcome { runs: session.reports, written }
}

/// The file that `target` means. An application's name stands for its file with the given extension.
pub fn find(target: &Path, extension: &str) -> Result<Place> {
    let name = target.to_string_lossy();
    let applications = || flow_apps::applications().map(|application| application.name);
    if applications().any(|known| known == name)
        && let Some(bundled) = Place::bundled(&format!("{name}.{extension}"))
    {
        return Ok(bundled);
    }
    match target.extension() {
        Some(found) if found == "flow" || found == extension => Ok(Place::find(target.into(), &name)),
        None if !target.exists() => Err(Error::unknown("application", &name, applications())),
        _ if extension == "flow" => Err(Error::bad_input(format!("{name} is not a .flow program"))),
        _ => Err(Error::bad_input(format!("{name} is neither a .flow program nor a .rhai scenario"))),
    }
}
