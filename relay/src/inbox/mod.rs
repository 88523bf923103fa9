//! The inbox: overlapping fetches taken in with nothing lost and nothing doubled.
