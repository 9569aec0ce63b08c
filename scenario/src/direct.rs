//! Runs a `.flow` program straight from the command line.

use std::rc::Rc;

use flow_lang::Mode;

use crate::argument::{Argument, Data};
use crate::call::{Call, Prepared};
use crate::{Place, Request, Result, Session, load_machine};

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
    let (arguments, options) = (inputs.chain(settings).collect(), &request.options);
    let machine = Rc::new(load_machine(&options.machine, &mut session.outputs)?);
    let prepared = Prepared::new(&source, machine, &arguments, options, &mut session.outputs)?;

    let parameters = prepared.program.main.interface().parameters;
    let named = |mode| {
        parameters.iter().filter(move |parameter| parameter.mode == mode).map(|found| found.name.as_str())
    };
    // The front end has checked the settings, which it alone knows all of.
    let settings = request.settings.keys().map(String::as_str).chain(named(Mode::Plain)).collect();
    request.check_names([named(Mode::In).collect(), named(Mode::Out).collect(), settings])?;

    let call = Call::new(prepared, &arguments, options.clone().into(), &mut session.outputs)?;
    for (parameter, stream) in session.execute(call)?.outputs {
        if let Some(path) = request.outputs.get(&parameter.name) {
            session.outputs.add(path, stream.encode(path)?)?;
        }
    }
    Ok(())
}
