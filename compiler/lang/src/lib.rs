//! Sources, diagnostics, types and the typed tree of the flow language.
