//! The description, operations and encodings of a flow processor.
