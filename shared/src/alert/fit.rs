//! Fitting a message to a channel's limit.
//!
//! Text is cut before it is escaped and measured after, so no cut falls inside a character or an
//! entity, and the limit can be in any unit.

use super::message::{Message, cut};

/// One alert becomes at most this many messages, which every service takes in one burst.
pub(super) const MAX_PARTS: usize = 10;
/// Where room is short, a longer summary would crowd out the hint.
const SUMMARY_CHARS: usize = 1000;
/// What a message that is continued anyway keeps of its detail: enough for the cause.
const KEPT_DETAIL_CHARS: usize = 400;
/// What a continuation repeats of the summary: enough to tell which alert it belongs to.
const KEPT_SUMMARY_CHARS: usize = 80;

impl Message {
    /// This message as one or more for which `fits` holds. The detail gives way first; slots that
    /// still have no room go on in further messages.
    pub(super) fn fit(&self, fits: impl Fn(&Self) -> bool) -> Vec<Self> {
        if fits(self) {
            return vec![self.clone()];
        }
        let frame = self.frame(&fits);
        let named = Self { slots: self.slots.clone(), ..frame.clone() };
        if fits(&named) {
            return vec![named.filled(|part| &mut part.detail, &self.detail, &fits)];
        }

        let detail = cut(&self.detail, KEPT_DETAIL_CHARS);
        let mut part = frame.filled(|part| &mut part.detail, &detail, &fits);
        let (mut parts, mut rest) = (Vec::new(), self.slots.as_slice());
        loop {
            let is_last = parts.len() + 1 == MAX_PARTS;
            let listing = |count| part.listing(rest, count, is_last);
            let count = greatest(rest.len(), |count| fits(&listing(count)));
            parts.push(listing(count));
            rest = &rest[count..];
            if is_last || rest.is_empty() {
                return parts;
            }
            part = self.continuation();
        }
    }

    /// As much of the summary, the link and the hint as fits, in that order.
    fn frame(&self, fits: &impl Fn(&Self) -> bool) -> Self {
        let summary = cut(&self.summary, SUMMARY_CHARS);
        let titled = self.blank().filled(|part| &mut part.summary, &summary, fits);
        let linked = Self { link: self.link.clone(), ..titled.clone() };
        let frame = if fits(&linked) { linked } else { titled };
        frame.filled(|part| &mut part.hint, &self.hint, fits)
    }

    fn continuation(&self) -> Self {
        let summary = cut(&self.summary, KEPT_SUMMARY_CHARS);
        let summary = crate::text!("{summary} (continued)", "{summary}（続き）");
        Self { summary: summary.get(self.language).to_owned(), ..self.blank() }
    }

    fn blank(&self) -> Self {
        let (kind, topic) = (self.kind.clone(), self.topic.clone());
        Self { language: self.language, kind, topic, resolved: self.resolved, ..Self::default() }
    }

    /// With the longest start of `text` in `field` that fits.
    fn filled(
        &self,
        field: fn(&mut Self) -> &mut String,
        text: &str,
        fits: &impl Fn(&Self) -> bool,
    ) -> Self {
        let with = |chars| {
            let mut part = self.clone();
            *field(&mut part) = cut(text, chars);
            part
        };
        with(greatest(text.chars().count(), |chars| fits(&with(chars))))
    }

    /// With the first `count` of `slots`. The last message owns up to the others.
    fn listing(&self, slots: &[String], count: usize, is_last: bool) -> Self {
        let (listed, others) = slots.split_at(count);
        let mut part = Self { slots: listed.to_vec(), ..self.clone() };
        if let (true, Some(first), Some(last)) = (is_last, others.first(), others.last()) {
            let count = others.len();
            let note = crate::text!(
                "There is no room for {count} more, from {first} to {last}.",
                "残り {count} 件（{first} から {last} まで）は省略しました。",
            );
            part.detail = note.get(self.language).to_owned();
        }
        part
    }
}

/// The greatest number up to `most` that is found to be `ok`, else 0.
fn greatest(most: usize, ok: impl Fn(usize) -> bool) -> usize {
    if ok(most) {
        return most;
    }
    let (mut good, mut bad) = (0, most);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *(if ok(middle) { &mut good } else { &mut bad }) = middle;
    }
    good
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::alert::testing::{LINK, message, slots};

    fn in_2000(message: &Message) -> Vec<String> {
        message.fit(|part| part.text().len() <= 2000).iter().map(Message::text).collect()
    }

    #[test]
    fn forty_jobs_make_one_message_and_only_the_detail_gives_way() {
        let detail = slots(40).join(": GitHub answered 401 Unauthorized\n");
        let [text] = &in_2000(&Message { detail, slots: slots(40), ..message() })[..] else {
            panic!("not one")
        };
        assert!(slots(40).iter().all(|slot| text.matches(slot).count() == 1), "{text}");
        assert!(
            text.starts_with("daily failed\n\njob_0@2026-07-13T12:15:00Z: GitHub answered 401")
        );
        assert!(text.ends_with(&format!("Next step: Renew it.\n\n{LINK}")));
    }

    #[test]
    fn slots_with_no_room_go_on_in_further_messages() {
        let texts = in_2000(&Message { slots: slots(150), ..message() });
        assert_eq!(texts.len(), 3);
        assert!(texts[0].contains("401") && texts[0].contains("Renew it."));
        assert!(texts[1].starts_with("daily failed (continued)\n\nSlots: job_"));
        assert!(slots(150).iter().all(|slot| texts.concat().matches(slot).count() == 1));
    }

    #[test]
    fn the_last_message_counts_what_is_left_out() {
        let texts = in_2000(&Message { slots: slots(1000), ..message() });
        assert_eq!(texts.len(), MAX_PARTS);
        let listed = texts.concat().matches('@').count() - 2;
        let (left, first) = (1000 - listed, &slots(1000)[listed]);
        assert!(texts[9].contains(&format!("no room for {left} more, from {first} to job_999@")));
    }
}
