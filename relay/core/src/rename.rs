//! A found job whose repository or source is renamed takes all that the ledger has to its new name.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use model::slot::MAX_NAME_BYTES;

use crate::reconcile::JobList;
use crate::state::JobState;

/// Moves the states, and gives each old name with the new. The moves hold together: two jobs may
/// swap their names.
pub(crate) fn follow_origins(
    list: &JobList,
    states: &mut HashMap<String, JobState>,
) -> Vec<(String, String)> {
    let is_ours = |state: &JobState| state.identity.as_ref().is_none_or(|it| it.file == list.file);
    let known = states.iter().filter(|(_, state)| is_ours(state));
    let names: HashMap<&String, &String> =
        known.filter_map(|(name, state)| Some((state.origin.as_ref()?, name))).collect();
    let mut moves = Vec::from_iter(list.jobs.iter().filter_map(|job| {
        let from = *names.get(&job.origin.as_ref()?.id())?;
        (*from != job.name).then(|| (from.clone(), job.name.clone()))
    }));

    let leaving: HashSet<&String> = moves.iter().map(|(from, _)| from).collect();
    let in_the_way = moves.iter().filter(|(_, to)| !leaving.contains(to));
    let set_aside = Vec::from_iter(in_the_way.filter_map(|(_, name)| {
        Some((name.clone(), name_aside(name, states.get(name)?.origin.as_ref()?)))
    }));
    moves.extend(set_aside);

    let moved = Vec::from_iter(moves.iter().map(|(from, _)| states.remove(from)));
    for ((from, to), state) in moves.iter().zip(moved) {
        let mut state = state.unwrap_or_default();
        state.open.iter_mut().for_each(|row| row.slot.job.clone_from(to));
        state.throttle.rename_job(from, to);
        states.insert(to.clone(), state);
    }
    moves
}

/// For the history of a job that has gone, and whose name another repository's job now has.
fn name_aside(name: &str, origin: &str) -> String {
    let tag =
        format!("-{:08x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(origin) as u32);
    format!("{name:.room$}{tag}", room = MAX_NAME_BYTES - tag.len())
}
