//! How each job stands.
