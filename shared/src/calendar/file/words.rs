//! The English and Japanese words that tell what a heading or a cell means. Each list has `|`
//! between its entries.

use unicode_normalization::UnicodeNormalization;

const STAMPS: &str = "as of|updated|update|modified|revised|created|issued|published|printed|\
    generated|exported|reminder|現在|時点|更新|作成|登録|改定|改訂|発行|アラーム";
const EDITIONS: &str =
    "effective|effective from|valid from|approved|reviewed|review|stand|version|版|施行|承認";
const WORK: &str = "working|worked|workday|workdays|work day|business day|business days|open|make up|\
    出勤|出勤日|出社|出社日|営業日|通常営業|稼働|稼働日|稼動|稼動日|勤務日|平日|补班|補班|上班";
const WORK_WITH: &str = "work|working|workday|weekday|business|open|normal|regular|extra|make|up|\
    makeup|office|offices|day|saturday|saturdays|sunday|sundays|is|a|flag";
const NO_WORK: &str = "non working|non business|not a working|not open|非稼働|非稼動|非営業";
const OFF_WITH: &str = "holiday|holidays|closed|closure|shutdown|off|weekend|public|bank|national|\
    federal|statutory|legal|company|office|observed|substitute|all|full|day|\
    corporate|religious|gazetted|official|fixed|paid|nationwide";
const OFF_FLAGS: &str =
    "off|off day|day off|holiday|closed|office closed|weekend|休|休み|休日|休業|休業日";
const OFF_ENDS: &str = "休|休日|休み|休業|休業日|休暇|祝|祝日|終日|法定|所定|会社指定|年末年始";
const PART: &str = "half|halfday|partial|afternoon|morning|noon|am|pm|early close|early closing|\
    early closure|close early|closes early|closes at|半日|半休|午前|午後|時まで|時から|時以降|短縮|⁄|\
    時終|時閉|halber|halbtags|uhr";
const DOUBT: &str = "optional|restricted|cancelled|canceled|not a holiday|not a public holiday|\
    not closed|中止|取消|任意|奨励";

/// What a column's heading suggests. What its cells hold has a say too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Heading {
    Start,
    End,
    Hours,
    EndTime,
    Length,
    AllDay,
    Off,
    Work,
    Kind,
    Place,
    Name,
    Note,
    /// When the row was written, or when to remind of it.
    Stamp,
    Aside,
    Unknown,
}

/// The first that fits counts. The few words of other languages are in files that users rely on.
const HEADINGS: [(Heading, &str); 11] = [
    (Heading::Stamp, STAMPS),
    (
        Heading::Aside,
        "show time|priority|private|sensitivity|bunting|fixed|organizer|attendees|\
        開催者|出席者|公開|優先度|秘密度",
    ),
    (Heading::AllDay, "all day|allday|終日"),
    (Heading::Hours, "time|hours|時刻|時間"),
    (Heading::Length, "days|duration|length|日数|tage|天数"),
    (Heading::Kind, "type|types|kind|category|categories|status|flag|区分|種別|種類|分類|フラグ"),
    (
        Heading::End,
        "end|ends|finish|finishes|until|till|through|last|to date|date to|終了|至|bis|ende|fin",
    ),
    (
        Heading::Start,
        "date|dates|start|starts|begin|begins|from|first|日付|月日|開始|期間|datum|von|fecha|data|日期|날짜",
    ),
    (
        Heading::Place,
        "region|regions|state|states|province|county|counties|country|jurisdiction|site|sites|\
        location|office|branch|applies|地域|拠点|事業所|対象",
    ),
    (
        Heading::Name,
        "name|holiday|event|occasion|closure|title|subject|summary|名|内容|feiertag|bezeichnung|\
        anlass|nom|nombre",
    ),
    (
        Heading::Note,
        "note|notes|description|details|info|information|comment|comments|remark|remarks|reason|\
        source|備考|摘要|メモ|理由|説明",
    ),
];

/// What a cell says of its row's days.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Says {
    Off,
    /// Worked, even on a weekend.
    Worked,
    /// No holiday, which leaves a weekend as it is.
    Ordinary,
    PartDay,
    /// It speaks of work or of a choice, in words that may mean either.
    Doubt,
}

/// Text as lower-case words with a space around each: `isOffDay` is ` is off day `.
pub(super) struct Words(String);

impl Words {
    pub(super) fn of(text: &str) -> Self {
        let kind = |c: char| (c.is_ascii_digit(), c.is_ascii());
        let (mut spaced, mut last) = (String::new(), ' ');
        for c in text.nfkc() {
            if kind(c) != kind(last) || c.is_uppercase() && last.is_lowercase() {
                spaced.push(' ');
            }
            spaced.extend(if c.is_ascii_punctuation() { ' ' } else { c }.to_lowercase());
            last = c;
        }
        Self(format!(" {} ", spaced.split_whitespace().collect::<Vec<_>>().join(" ")))
    }

    /// An English entry counts as whole words, and a Japanese one anywhere.
    pub(super) fn has(&self, list: &str) -> bool {
        let found = |word: &&str| self.0.contains(word);
        let whole = |word: &str| !word.is_ascii() || self.0.contains(&format!(" {word} "));
        list.split('|').filter(found).any(whole)
    }

    pub(super) fn is(&self, list: &str) -> bool {
        list.split('|').any(|word| word == self.0.trim())
    }

    fn starts(&self, list: &str) -> bool {
        list.split('|').any(|word| self.0.starts_with(&format!(" {word} ")))
    }

    fn ends(&self, list: &str) -> bool {
        list.split('|').any(|word| self.0.trim().ends_with(word))
    }

    fn is_made_of(&self, list: &str) -> bool {
        self.0.trim().split(' ').all(|word| list.split('|').any(|known| known == word))
    }

    fn is_work(&self) -> bool {
        self.is_made_of(WORK_WITH) && self.has("work|working|workday|weekday|business|open")
    }
}

pub(super) fn heading(text: &str) -> Heading {
    let words = Words::of(text);
    let flag = Words(words.0.replace(" is ", " ").replace(" flag ", " ").replace("フラグ", ""));
    if flag.has(NO_WORK) || flag.is(OFF_FLAGS) {
        Heading::Off
    } else if flag.is_work() && !flag.is("weekday")
        || flag.is("営業|営業日|稼働|稼働日|出勤|出勤日")
    {
        Heading::Work
    } else if words.has("end time|終了時") {
        Heading::EndTime
    } else if words.is("to|まで") || words.has("最終日") {
        // Only alone: a day that is "moved to" another is no range.
        Heading::End
    } else if words
        .is("|no|id|uid|url|day|week|weekday|day of week|wochentag|jour|month|year|launch year|年|月|日")
        && !text.is_empty()
        || words.has("曜|番号|年度")
    {
        Heading::Aside
    } else {
        let known = HEADINGS.iter().find(|(_, list)| words.has(list) && !words.has("exclusive"));
        known.map_or(Heading::Unknown, |(heading, _)| *heading)
    }
}

pub(super) fn says(text: &str) -> Option<Says> {
    let words = Words::of(text);
    let remark = Words::of(text.rsplit(['(', '（']).next().unwrap_or_default());
    let is_work = remark.is_work()
        || remark.is("出|営業|休日出勤|休日出勤日")
        || words.ends(WORK) && !words.0.is_ascii() && !words.has("休");
    // A day off may be named for the day that was worked, or for the day that work resumes.
    let is_excused =
        words.has("closed|again|休業") || words.has("in lieu|振替休日|代休") && !words.starts(WORK);
    Some(if words.has(PART) {
        Says::PartDay
    } else if words.has(NO_WORK) {
        Says::Off
    } else if is_work && !words.has("in lieu|振替休日|代休") {
        Says::Worked
    } else if words.has(DOUBT) || words.has(WORK) && !is_excused {
        Says::Doubt
    } else if remark.is("observance|observances") {
        Says::Ordinary
    } else if words.is_made_of(OFF_WITH) || words.ends(OFF_ENDS) {
        Says::Off
    } else {
        return None;
    })
}

/// A yes or a no. An `x` is neither: it is a tick to some, and a cross to others.
pub(super) fn truth(text: &str) -> Option<bool> {
    let words = Words::of(text);
    let yes = words.is("true|yes|y|1|ja|oui|是|はい|○|〇|◯|●|✓");
    (yes || words.is("false|no|n|0|nein|non|否|いいえ|×")).then_some(yes)
}

/// Whether a line says only when the list was written, as `Last updated on 2026-04-01` does.
pub(super) fn is_stamp(line: &str) -> bool {
    let words = Words::of(line);
    let is_filler = |word: &str| {
        word.parse::<u32>().is_ok()
            || word.parse::<chrono::Month>().is_ok()
            || ["", "last", "next", "on", "at", "date", "年", "月", "令和"].contains(&word)
    };
    let rest = words.0.split(' ').take_while(|word| *word != "by");
    let rest = rest.map(|word| word.trim_matches(['日', '最', '終']));
    let rest: Vec<&str> = rest.filter(|word| !is_filler(word)).collect();
    line.contains(char::is_numeric)
        && [STAMPS, EDITIONS].iter().any(|list| Words(rest.join(" ")).is(list))
}
