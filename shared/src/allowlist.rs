//! What a dispatch's payload may hold.
