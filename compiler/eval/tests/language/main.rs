//! The meaning of the language, from source text to results worked out by hand or by Rust's own operators.

mod mutants;
mod operators;
mod samples;
mod streams;
mod values;

use flow_eval::{Cause, Fault};
use flow_lang::{Mode, Program, Type, Value};

fn try_run(program: &Program, inputs: &[&str]) -> Result<String, Fault> {
    let (outs, ins): (Vec<_>, Vec<_>) =
        program.main.interface().parameters.into_iter().partition(|p| p.mode == Mode::Out);
    assert_eq!(ins.len(), inputs.len());
    let encode = |ty: &Type, stream: bool, text: &str| match (stream, text.split_once(':')) {
        (true, Some(("0", _))) => vec![],
        (true, Some((len, text))) => {
            flow_front::parse_value(text, &Type::array(ty.clone(), len.parse().unwrap()))
                .unwrap()
                .bytes
                .to_vec()
        }
        _ => flow_front::parse_value(text, ty).unwrap().bytes.to_vec(),
    };
    let inputs: Vec<_> = ins.iter().zip(inputs).map(|(p, text)| encode(&p.ty, p.stream, text)).collect();
    let outputs = flow_eval::run(program, &inputs.iter().map(Vec::as_slice).collect::<Vec<_>>(), 1_000_000)?;
    let shown = outs.iter().zip(outputs).map(|(p, bytes)| {
        let ty = if p.stream { Type::array(p.ty.clone(), bytes.len() / p.ty.size()) } else { p.ty.clone() };
        Value::new(ty, &bytes).to_string()
    });
    Ok(shown.collect::<Vec<_>>().join(" "))
}

/// Inputs and outputs are written as literals; an input stream is `length:[records]`.
fn run(source: &str, inputs: &[&str]) -> String {
    try_run(&flow_front::check_text(source).unwrap(), inputs).unwrap()
}

/// The cause, and the text at fault.
fn fault(source: &str, inputs: &[&str]) -> (Cause, String) {
    let program = flow_front::check_text(source).unwrap();
    let fault = try_run(&program, inputs).unwrap_err();
    (fault.cause, program.sources.snippet(fault.span).to_owned())
}
