//! Lists from spreadsheets, and gov.uk's JSON.

use crate::{assert_refused, days_off, of_file, why};

#[test]
fn a_list_reads_the_same_however_it_was_saved() {
    for text in [
        "2026-04-03\n2026-12-24\n2026-12-25",
        "\u{feff}Date,Name\r\n2026-04-03,A\r\n\r\n,\r\n2026-12-24,B\r\n2026-12-25,C\r\n",
        "sep=;\nFeiertag;Datum\nA, B;03.04.2026\nB;24.12.2026\nC;25.12.2026",
        "Acme holidays 2026\nAs of 2025-11-01\n\nNo\tDay\tWhat\n1\t4/3/26\tA\n2\t12/24/26\tB\n3\t12/25/26\tC",
        "# closures\rApril 3 2026|A\r24-Dec-26|B\r20261225|C",
        "name;date\nA;April 3, 2026\nB;December 24, 2026\nC;December 25, 2026",
        "Name,Start date,End date\nA,2026-04-03,\n\"B\nand C\",2026-12-24,2026-12-25",
        "Subject,Start Date,Start Time,End Date,End Time\nA,4/3/2026,0:00,4/4/2026,0:00\n\
         B,12/24/2026,12:00:00 AM,12/26/2026,12:00:00 AM",
        "```csv\n2026-04-03\n2026-12-24\n2026-12-25\n```\n",
        "From,To\n2026-04-03,2026-04-03\n2026-12-24,2026-12-25",
        "日付,名称\n2026年4月3日(金),創立記念日\n日付,名称\n2026/12/24〜2026/12/25,休業",
    ] {
        let calendar = of_file(text, "").unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(days_off(&calendar, 2026), "04-03 12-24 12-25", "{text}");
    }
}

#[test]
fn names_survive_the_encoding() {
    let text =
        "国民の祝日・休日月日,国民の祝日・休日名称\r\n2026/1/1,元日\r\n2026/1/12,成人の日\r\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &encoding_rs::SHIFT_JIS.encode(text).0, &utf16] {
        assert_eq!(why(&of_file(bytes, "").unwrap(), "2026-01-12"), "成人の日 (f)");
    }
    let short = encoding_rs::SHIFT_JIS.encode("2026/1/2,休").0;
    assert_eq!(why(&of_file(short, "encoding = 'shift_jis'").unwrap(), "2026-01-02"), "休 (f)");
}

#[test]
fn the_configuration_settles_what_the_file_does_not() {
    let two_columns =
        "Date,Observed,Site\n2026-07-04,2026-07-03,Boston\n2026-12-26,2026-12-28,Leeds";
    for (text, options, expected) in [
        ("03/04/2026", "date_order = 'dmy'", "04-03"),
        ("03/04/2026", "date_order = 'mdy'", "03-04"),
        ("26/04/03", "date_order = 'ymd'", "04-03"),
        (two_columns, "column = 'observed'", "07-03 12-28"),
        (two_columns, "column = 1, only = ['boston']", "07-04"),
        (two_columns, "column = 2, except = ['BOSTON']", "12-28"),
    ] {
        assert_eq!(days_off(&of_file(text, options).unwrap(), 2026), expected, "{options}");
    }
}

#[test]
fn a_row_in_doubt_is_an_error_with_its_line() {
    for (text, cause) in [
        (
            "date\n01/01/2026\n03/04/2026",
            "f, line 3: `03/04/2026` is ambiguous: it could be 3 April 2026 or 4 March 2026",
        ),
        ("25/12/2026\n12/31/2026", "line 2: `12/31/2026` has its day and month in another order"),
        ("date,name\r\n\r\n\r\n2026-02-30,A\r\n2026-03-01,B", "line 4: `2026-02-30` is not a day"),
        ("2026-13-01,A\n2026-03-01,B", "line 1: `2026-13-01` is not a day"),
        ("2026-O1-01,A\n2026-03-01,B", "line 1: `2026-O1-01` is not a date"),
        ("date,name\nTBD,A\n2026-03-01,B", "line 2: `TBD` is not a date"),
        ("2026-03-01,A\n,B", "line 2: this row has no date"),
        ("2026-03-01,A\n#REF!,B", "line 2: `#REF!` is not a date"),
        ("2026-03-01,A\n12/25,B", "line 2: `12/25` is not a whole date"),
        ("2026-03-01,A\n9026-03-02,B", "line 2: 9026-03-02 is too far off"),
        ("date,name\n46023,A", "line 2: `46023` is a spreadsheet's number"),
        ("2026-03-01,\"A\n2026-03-02,B\n", "line 1: a quote opens here"),
        ("2026-07-04,2026-07-03", "line 1: columns 1 and 2 both hold dates"),
        ("Date,Moved to\n2026-07-04,2026-07-10", "line 2: columns 1 and 2 both hold dates"),
        ("start,end\n2026-07-04,2026-07-03", "line 2: it ends on 2026-07-03"),
        ("\"July 4, 2026 (observed July 3)\",A", "may name a second day"),
        ("Date,Observed\n2026-07-04,July 3", "line 2: columns 1 and 2 both hold dates"),
        ("2026-03-01,A\nNov 26-27,B", "line 2: `Nov 26-27` is not a whole date"),
        ("2026-03-01,A\n24-26 Dec,B", "line 2: `24-26 Dec` is not a whole date"),
        ("2026/3/1,A\n8/13-16,B", "line 2: `8/13-16` is not a whole date"),
        ("Fri 25 Dec 2025,A", "does not fall on that day of the week"),
        ("2025/12/25(金),A", "does not fall on that day of the week"),
        (
            "Date,Name,No. of days\n2026-01-01,A,1\n2026-03-20,B,3",
            "line 3: column 3 gives it several",
        ),
        ("start,end\n2026-12-24,46381", "line 2: `46381` is a spreadsheet's number"),
        ("start,end\n2026-12-24,########", "line 2: `########` is not a date"),
        ("A, observed,2026-01-01\nB,2026-03-01\nC,2026-04-01", "line 1: `observed` is not a date"),
        ("Name,Date\nA,Date to be set\nB,2026-03-01", "line 2: `Date to be set` is not a date"),
        ("13/4/2569,Songkran", "it starts in the year 2569"),
        ("date,name\n", "it gives no day off"),
        ("Sign in to continue", "no column of it holds dates"),
        (" \n", "it is empty"),
        ("<!doctype html>", "it is a web page"),
        ("PK\u{3}\u{4}", "it is not text"),
    ] {
        assert_refused(of_file(text, ""), cause);
    }
    assert_refused(of_file(vec![b'\n'; 9 << 20], ""), "over the limit");
}

#[test]
fn gov_uk_json_needs_a_division_when_it_has_several() {
    let north = r#"{"division": "north", "events": [{"title": "A", "date": "2026-01-02", "bunting": true}]}"#;
    let both = format!(
        "{{\"north\": {north},\n\"south\": {{\"events\": [{{\"date\": \"2026-04-06\"}}]}}}}"
    );
    assert_eq!(why(&of_file(north, "").unwrap(), "2026-01-02"), "A (f)");
    assert_eq!(days_off(&of_file(&both, "division = 'South'").unwrap(), 2026), "04-06");
    assert_refused(of_file(&both, ""), "it has 2 divisions (`north`, `south`)");
    assert_refused(of_file(&both, "division = 'nort'"), "did you mean `north`?");
    assert_refused(
        of_file(both.replace("04-06", "04-31"), "division = 'south'"),
        "line 2: `2026-04-31` is not a day of the calendar",
    );
    assert_refused(of_file(&both[..both.len() - 2], "division = 'north'"), "line 2: EOF");
}
