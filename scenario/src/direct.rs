//! Runs a `.flow` program straight from the command line.

use flow_lang::Mode;

use crate::argument::{Argument, Data};
use crate::pipeline::Call;
use crate::{Place, Request, Result, Session};

pub fn run(session: &mut Session, source: Place, request: &Request) -> Result<()> {
    let settings = request.settings.iter().map(|(name, text)| {
        (name.clone(), Argument { name: format!("--set {name}={text}"), data: Data::Text(text.clone()) })
    });
    let inputs = request.inputs.iter().map(|(name, path)| {
        (
            name.clone(),
            Argument { name: path.display().to_string(), data: Data::File(Place::Disk(path.clone())) },
        )
    });
    let call = Call { source, arguments: inputs.chain(settings).collect(), options: request.options.clone() };
    let prepared = session.prepare(call)?;

    let parameters = prepared.program.main.interface().parameters;
    let named = |mode| {
        parameters.iter().filter(move |parameter| parameter.mode == mode).map(|found| found.name.as_str())
    };
    // The front end has checked the settings, which it alone knows all of.
    let settings = request.settings.keys().map(String::as_str).chain(named(Mode::Plain)).collect();
    request.check_names([named(Mode::In).collect(), named(Mode::Out).collect(), settings])?;

    for (parameter, stream) in session.execute(prepared)?.outputs {
        if let Some(path) = request.outputs.get(&parameter.name) {
            session.outputs.add(path, stream.encode(path)?)?;
        }
    }
    Ok(())
}
