//! Taking a request in: its rows, watermarks and explanation are saved together, or not at all.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use rusqlite::{Connection, TransactionBehavior, params};
use shared::time::Timestamp;

use super::twins::Twins;
use super::{Holder, Store, tokens};
use crate::key::Key;
use crate::matching::{Misfit, Twin, misfits, pair, stretched};
use crate::range::{Moment, Range};
use crate::report::{Answer, Explanation, FetchReport, Outcome, RowReport};
use crate::request::{Fetch, Request, Row, Status};
use crate::values::Digest;
use crate::when::When;

impl Store {
    /// Takes in a request. `sender` is the token that it came with, if it came by HTTP.
    pub(crate) fn add(
        &mut self,
        request: &Request,
        sender: Option<&Holder>,
        now: Timestamp,
    ) -> anyhow::Result<Answer> {
        let id = uuid::Uuid::new_v4().to_string();
        // The lock comes before the first read, so two processes cannot both find a row missing.
        let tx = self.db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if let Some(sender) = sender {
            tokens::check_still_live(&tx, sender)?;
        }
        let mut fetches = Vec::new();
        // Fetches of one key at one instant have no order, so they meet the same watermark.
        for tied in
            request.fetches.chunk_by(|a, b| (a.fetched_at, &a.key) == (b.fetched_at, &b.key))
        {
            let mut feed = Feed::load(&tx, &tied[0].key)?;
            for fetch in tied {
                fetches.push(feed.take(fetch, &id)?);
            }
        }
        let (answer, received_at) = (Answer::count(id, &fetches), Moment::from(now));
        let sender = sender.map(|holder| holder.name.clone());
        let explanation = Explanation { answer, received_at, sender, fetches };
        tx.execute(
            "INSERT INTO explanations (request, received_at, json) VALUES (?, ?, ?)",
            params![explanation.answer.request, received_at, serde_json::to_string(&explanation)?],
        )?;
        let expired = received_at - self.explain_for;
        tx.execute("DELETE FROM explanations WHERE received_at <= ?", [expired])?;
        tx.commit()?;
        Ok(explanation.answer)
    }
}

/// One key's part of the inbox, inside a transaction.
struct Feed<'a> {
    db: &'a Connection,
    id: i64,
    /// As it was when loaded.
    watermark: Option<Moment>,
    widest: TimeDelta,
}

impl<'a> Feed<'a> {
    fn load(db: &'a Connection, key: &Key) -> rusqlite::Result<Self> {
        db.prepare_cached("INSERT INTO keys (parts) VALUES (?) ON CONFLICT DO NOTHING")?
            .execute([key])?;
        let (id, watermark, widest) = db
            .prepare_cached("SELECT id, watermark, widest FROM keys WHERE parts = ?")?
            .query_row([key], |row| row.try_into())?;
        Ok(Self { db, id, watermark, widest: TimeDelta::milliseconds(widest) })
    }

    fn take(&mut self, fetch: &Fetch, request: &str) -> rusqlite::Result<FetchReport> {
        let fetch_id = self.record(fetch, request)?;
        let resent = fetch_id.is_none();
        let twins = self.pair_up(fetch, resent)?;
        let mut rows = Vec::with_capacity(fetch.rows.len());
        for (row, (twin, misfit)) in fetch.rows.iter().zip(twins) {
            let standing = row.when.ok().map(|when| when.against(self.watermark));
            let outcome = Outcome::of(standing, twin.is_some(), resent);
            let cursor = fetch_id.map(|id| self.save(id, row, outcome, misfit)).transpose()?;
            let twin = twin.map(|twin| twin.id);
            rows.push(RowReport::new(row, standing, twin, outcome, cursor.flatten(), misfit));
        }
        let report = FetchReport {
            key: fetch.key.clone(),
            fetched_at: fetch.fetched_at,
            status: fetch.status,
            resent,
            watermark: self.watermark,
            moved_watermark: fetch.status == Status::Complete
                && self.watermark.is_none_or(|watermark| watermark < fetch.fetched_at),
            verified_empty: fetch.is_verified_empty(),
            rows,
        };
        if !resent {
            self.conclude(&report)?;
        }
        Ok(report)
    }

    /// The fetch's id, or none if the same fetch has been taken before.
    fn record(&self, fetch: &Fetch, request: &str) -> rusqlite::Result<Option<i64>> {
        let (status, rows) = (fetch.status.name(), fetch.rows.len() as i64);
        let inserted = self
            .db
            .prepare_cached(
                "INSERT INTO fetches (key_id, fetched_at, status, fingerprint, rows, request)
                 VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            )?
            .execute(params![
                self.id,
                fetch.fetched_at,
                status,
                fetch.fingerprint(),
                rows,
                request
            ])?;
        Ok((inserted == 1).then(|| self.db.last_insert_rowid()))
    }

    /// Runs before any of its rows is saved, so that they cannot match each other.
    fn pair_up(
        &mut self,
        fetch: &Fetch,
        resent: bool,
    ) -> rusqlite::Result<Vec<(Option<Twin>, Option<Misfit>)>> {
        let rows = &fetch.rows;
        let mut equal: BTreeMap<Digest, (Vec<usize>, Vec<When>)> = BTreeMap::new();
        for (index, row) in rows.iter().enumerate() {
            if let Ok(when) = row.when {
                equal.entry(row.values.digest).or_default().extend([(index, when)]);
            }
        }
        let mut twins = vec![(None, None); rows.len()];
        for (digest, (indexes, arriving)) in equal {
            let stored = self.twins(digest);
            let pair_by = |range: fn(&When) -> Range| {
                let ranges: Vec<Range> = arriving.iter().map(range).collect();
                pair(&ranges, self.widest, |place, horizon| stored.next(place, horizon))
            };
            let found = pair_by(|when| when.range)?;
            // Where rows may be missing from the page, a free twin proves nothing.
            let is_in_doubt = fetch.status == Status::Complete
                && (arriving.iter().zip(&found))
                    .any(|(when, twin)| twin.is_none() && when.either != when.range);
            let either = is_in_doubt.then(|| pair_by(|when| when.either)).transpose()?;
            let either = either.as_ref().unwrap_or(&found);
            let misfits = misfits(&arriving, [&found, either], self.watermark.filter(|_| !resent));
            if !resent {
                for twin in stretched(&arriving, &found, self.watermark) {
                    self.put_twin(digest, twin)?;
                }
            }
            indexes
                .into_iter()
                .zip(found.into_iter().zip(misfits))
                .for_each(|(index, twin)| twins[index] = twin);
        }
        Ok(twins)
    }

    /// Writes what `outcome` calls for. Gives the cursor of a row that is added.
    fn save(
        &mut self,
        fetch_id: i64,
        row: &Row,
        outcome: Outcome,
        misfit: Option<Misfit>,
    ) -> rusqlite::Result<Option<i64>> {
        if outcome == Outcome::Unreadable || misfit == Some(Misfit::MayBeNew) {
            self.db
                .prepare_cached("INSERT INTO unreadable (fetch_id, text, json) VALUES (?, ?, ?)")?
                .execute(params![fetch_id, row.text, row.values.json])?;
        }
        let (Outcome::Added, Ok(When { range, .. })) = (outcome, row.when) else { return Ok(None) };
        let id = self
            .db
            .prepare_cached(
                "INSERT INTO rows (fetch_id, text, after, until, json) VALUES (?, ?, ?, ?, ?)",
            )?
            .insert(params![fetch_id, row.text, range.after, range.until, row.values.json])?;
        self.put_twin(row.values.digest, Twin { id, range })?;
        Ok(Some(id))
    }

    fn twins(&self, digest: Digest) -> Twins<'a> {
        Twins { db: self.db, key_id: self.id, digest }
    }

    fn put_twin(&mut self, digest: Digest, twin: Twin) -> rusqlite::Result<()> {
        self.widest = self.widest.max(twin.range.width());
        self.twins(digest).put(twin)
    }

    fn conclude(&self, fetch: &FetchReport) -> rusqlite::Result<()> {
        if fetch.verified_empty {
            self.db
                .prepare_cached(
                    "INSERT INTO empty_periods (key_id, after, until)
                     SELECT ?1, max(fetched_at), ?2 FROM fetches
                     WHERE key_id = ?1 AND fetched_at < ?2 AND status = 'complete'",
                )?
                .execute(params![self.id, fetch.fetched_at])?;
        }
        self.db
            .prepare_cached(
                "UPDATE keys SET watermark = coalesce(?, watermark), widest = ?,
                     rows = rows + ?, unreadable = unreadable + ?
                 WHERE id = ?",
            )?
            .execute(params![
                fetch.moved_watermark.then_some(fetch.fetched_at),
                self.widest.num_milliseconds(),
                fetch.count(Outcome::Added) as i64,
                fetch.count(Outcome::Unreadable) as i64,
                self.id,
            ])?;
        Ok(())
    }
}
