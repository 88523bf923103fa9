//! Lists whose columns say more than a date and a name: each is read right, or refused.

use chrono::Datelike;

use crate::{assert_refused, date, days_off, load, of_file, why};

/// Each text, read with its options, gives 3 April, 24 and 25 December 2026.
#[track_caller]
fn assert_all_read(cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(text, options)| {
        let days = of_file(text, options).map(|calendar| days_off(&calendar, 2026));
        (days.as_deref() != Ok("04-03 12-24 12-25")).then(|| format!("{text}: {days:?}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
fn assert_all_read_alone(texts: &[&str]) {
    assert_all_read(&texts.iter().map(|text| (*text, "")).collect::<Vec<_>>());
}

/// A row for each day of June 2026, in which Saturday the 13th is worked and the 19th is off.
fn june(header: &str, off: &str, worked: &str) -> String {
    let rows = date("2026-06-01").iter_days().take(30).map(|day| {
        let is_off = day.day() == 19 || day.weekday().number_from_monday() > 5 && day.day() != 13;
        format!("{day},{},{}\n", day.weekday(), if is_off { off } else { worked })
    });
    format!("{header}\n{}", rows.collect::<String>())
}

#[test]
fn a_table_of_every_day_gives_its_days_off_and_its_worked_weekends() {
    for (text, options) in [
        (june("date,dow,is_business_day", "0", "1"), ""),
        (june("Date,Day,Closed?", "Yes", "No"), ""),
        (june("Date,Day,Day type", "Non-working day", "Working day"), ""),
        (june("年月日,曜日,休日フラグ", "1", "0"), ""),
        (june("日付,曜日,休業", "○", ""), ""),
        (june("日付,曜日,稼働区分", "非稼働日", "稼働日"), ""),
        (june("", "closed", "open"), ""),
        (june("Datum,Tag,Frei", "ja", "nein"), "off_when = { column = 'frei', is = 'JA' }"),
        (june("", "7", "3"), "off_when = { column = 3, is = [7, 8] }"),
        (june("Date,Day,Holiday", "Rest", ""), "off_when = { column = 3, is = '*' }"),
    ] {
        let keys = format!("files = [{{ path = 'f', {options} }}]");
        let (calendar, _) = load(&keys, &[("f", text.as_bytes())]).unwrap();
        let days = days_off(&calendar, 2026);
        assert!(
            days.contains("05-31 06-06 06-07 06-14 06-19 06-20 06-21 06-27 06-28 07"),
            "{text}"
        );
    }
    for text in [
        june("Datum,Tag,Frei", "ja", "nein"),
        june("Datum,Tag,Art", "Ruhetag", "Arbeitstag"),
        june("", "7", "3"),
        june("Date,Day,Holiday", "Rest", ""),
        june("Date,Day,Working day", "", "x"),
        june("Date,Day,Shift", "A", "B"),
    ] {
        assert_refused(of_file(&text, ""), "`off_when = { column = 3, is = [");
    }
    assert_refused(of_file(june("", "", ""), ""), "a row for nearly every day");
}

#[test]
fn a_table_that_marks_only_holidays_leaves_the_weekends_off() {
    let rows = date("2026-06-01").iter_days().take(30);
    let rows: String = rows.map(|day| format!("{day},{}\n", day.day() == 19)).collect();
    let text = format!("date,is_holiday\n{rows}");
    let (calendar, _) = load("files = ['f']", &[("f", text.as_bytes())]).unwrap();
    let answers = ["2026-06-13", "2026-06-18", "2026-06-19"].map(|day| why(&calendar, day));
    assert_eq!(answers, ["Saturday (weekend)", "open", "day off (f)"]);
}

#[test]
fn a_closure_written_day_by_day_is_no_table() {
    let rows = date("2026-08-03").iter_days().take(21).map(|day| format!("{day},Summer\n"));
    let calendar = of_file(rows.collect::<String>(), "").unwrap();
    assert_eq!(days_off(&calendar, 2026).split(' ').count(), 21);
}

#[test]
fn a_harmless_column_needs_no_option() {
    assert_all_read_alone(&[
        "Date,Name,Type\n2026-04-03,A,Religious\n2026-12-24,B,Corporate\n2026-12-25,C,Gazetted",
        "日付,名称,区分\n2026/4/3,創立,会社指定\n2026/12/24,年末,特別休暇\n2026/12/25,年末,法定休日",
        "Datum;Wochentag\n03.04.2026;Freitag\n24.12.2026;Donnerstag\n25.12.2026;Freitag",
        "2026/4/3,(金),創立記念日\n2026/12/24,(木),年末\n2026/12/25,(金),年末",
        "Date,Name,Notes\n2026-04-03,A,\n2026-12-24..25,B,Offices open again on Monday",
    ]);
}

#[test]
fn the_days_of_several_places_all_count_with_a_warning() {
    let text = "Date,Name,Region\n2026-01-01,A,\n2026-01-02,B,Scotland";
    let (calendar, warnings) =
        load("weekend = []\nfiles = ['f']", &[("f", text.as_bytes())]).unwrap();
    assert_eq!(days_off(&calendar, 2026), "01-01 01-02");
    assert!(warnings.concat().contains("every place in column 3 (`Region`)"), "{warnings:?}");
}

#[test]
fn working_days_among_the_days_off_are_left_out() {
    assert_all_read_alone(&[
        "2026-04-03,A\n2026-04-11,Make-up working day\n2026-12-24,B\n2026-12-25,C",
        "2026/4/3,創立記念日\n2026/4/11,土曜出勤日\n2026/12/24,休業\n2026/12/25,休業",
        "Date,Name\n2026-04-03,A\n2026-10-12,Columbus Day (office open)\n2026-12-24..25,B",
        "2026-04-03\n2026-04-11 (working day)\n2026-12-24 (Eve)\n2026-12-25",
        "Date,Type\n2026-04-03,Public holiday\n2026-10-30,Observance\n2026-12-24~25,Company",
        "Date,Name,Office closed\n2026-04-03,A,Y\n2026-05-05,B,N\n2026-12-24,C,Y\n2026-12-25,D,Y",
    ]);
}

#[test]
fn a_range_is_read_whole_however_its_ends_are_written() {
    assert_all_read_alone(&[
        "2026-04-03\n2026-12-24-25",
        "3 April 2026\n24-25 December 2026",
        "3 Apr 2026;A\n24 Dec – 25 Dec 2026;B",
        "Apr 3, 2026;A\nDec 24-25, 2026;B",
        "03.04.2026\n24.-25.12.2026",
        "03/04/2026\n24/12/2026 - 25/12",
        "2026年4月3日\n2026年12月24日(木)から25日(金)まで",
        "2026/4/3\n2026/12/24-2026/12/25",
        "To,From\n,2026-04-03\n12/25,2026-12-24",
        "名称,最終日,開始日\nA,2026/4/3,2026/4/3\nB,12月25日,2026/12/24",
        "Von;Bis;Anlass\n03.04.2026;;A\n24.12.2026;25.12.2026;B",
        "startDate,endDate,days\n2026-04-03,2026-04-03,1\n2026-12-24,2026-12-25,2",
    ]);
    let spanish = "Desde,Hasta\n2026-04-03,2026-04-03\n2026-12-24,2026-12-25";
    assert_refused(of_file(spanish, ""), "`start = 1, end = 2`");
    let headed = spanish.replace("Desde,Hasta", "First day,Last day");
    assert_all_read(&[(spanish, "start = 1, end = 'hasta'"), (&headed, "column = 1")]);
    let cut = load("files = [{ path = 'f', column = 1 }]", &[("f", spanish.as_bytes())]);
    assert!(cut.unwrap().1[0].contains("add `end = 2`"));
}

#[test]
fn what_stands_around_the_days_is_no_day_off() {
    assert_all_read_alone(&[
        "Last updated,2026-02-02\nName,Date\nA,2026-04-03\nB,2026-12-24..25",
        "Acme closures,2026-02-02\nName,Date\nA,2026-04-03\nB,2026-12-24..25",
        "2026年2月2日 改定\n2026/4/3\n2026/12/24\n2026/12/25\n※1 予定は変わることがあります\n以上",
        "Stand;02.02.2026\nOstern;03.04.2026\nWeihnachten;24.-25.12.2026",
        "Date,Name\n2026-04-03,A\n2026-12-24..25,B\n2026-02-02,Last reviewed by HR",
        "Modified,Date,Name\n2026-02-02,2026-04-03,A\n2026-02-03,2026-12-24..25,B",
        "Name,Date\nA,2026-04-03\nB,2026-12-24..25\nSource: HR, 2026\nUpdated on,2026-02-02",
        "#,Year,Date,Day,Name\n1,2026,2026-04-03,Fri,4th of July\n2,2026,2026-12-24..25,Thu-Fri,B",
        "2026-04-03 Good Friday\n2026-12-24 - Christmas Eve\n2026-12-25 # Christmas, at last",
        "件名,開始日,開始時刻,終了日,終了時刻,終日イベント,アラーム日付,分類\n\
         A,2026/4/3,0:00:00,2026/4/4,0:00:00,TRUE,2026/4/2,休日\n\
         会議,2026/5/7,9:00:00,2026/5/7,10:00:00,FALSE,2026/5/7,\n\
         B,2026/12/24,0:00:00,2026/12/26,0:00:00,TRUE,2026/12/23,",
    ]);
}

#[test]
fn json_and_yaml_are_rows_too() {
    assert_all_read_alone(&[
        r#"["2026-04-03", "2026-12-24", "2026-12-25"]"#,
        r#"{"made": "2026-02-02", "data": {"holidays": [{"date": "2026-04-03"}, {"date": "2026-12-24", "end": "2026-12-25"}]}}"#,
        r#"{"2025": {"2025-01-01": "A"}, "2026": {"2026-04-03": "B", "2026-12-24..25": "C"}}"#,
        r#"{"20260403": {"off": true}, "20260407": {"off": false}, "20261224": {"off": true}, "20261225": {"off": true}}"#,
        "# closures\nholidays:\n  - date: 2026-04-03\n    name: A, B\n  - date: 2026-12-24\n    to: 2026-12-25",
        r#"[["2026-04-03", "Easter"], ["2026-12-24..25", "Christmas"]]"#,
        r#"{"Easter": {"date": "2026-04-03"}, "Christmas": {"date": "2026-12-24..25"}}"#,
        "updated: 2026-02-02\nEaster: 2026-04-03\nEve: 2026-12-24\nChristmas: 2026-12-25",
        r#"[{"date": {"iso": "2026-04-03"}}, {"date": {"iso": "2026-12-24"}, "range": {"end": "2026-12-25"}}]"#,
        "- 2026-04-03\n- 2026-12-24\n- 2026-12-25",
        "2026:\n  20260403: A\n  20261224: B\n  20261225: C",
        "2026-04-03:\n  date: 2026-04-03\n  week: 金\n  name: A\n2026-12-24: B\n2026-12-25: C",
    ]);
}

#[test]
fn a_column_that_could_change_the_meaning_is_refused() {
    for (text, cause) in [
        ("Date,Name,Type\n2026-01-01,A,Public\n2026-03-04,B,Floating", "column 3 (`Type`)"),
        ("Date,Name,Paid\n2026-01-01,A,yes\n2026-03-04,B,no", "column 3 (`Paid`)"),
        ("Date,Name,Office\n2026-01-01,A,yes\n2026-01-02,B,no", "column 3 (`Office`)"),
        ("Date,Name,Hours\n2026-01-01,A,8\n2026-12-24,B,4", "column 3 (`Hours`)"),
        ("2026-01-01,A,F\n2026-01-05,B,F\n2026-01-06,C,W", "column 3"),
        ("Date,From,To\n2026-01-01,,\n2026-12-24,12:00,18:00", "line 3: `12:00` in column 2"),
        ("2026-01-01,A\n2026-12-24,Eve (half day)", "closes only part of a day"),
        ("2026/1/1,元日,\n2026/12/28,仕事納め,午後休", "closes only part of a day"),
        ("Date,Days\n2026-01-01,1\n2026-12-24,0.5", "part of one"),
        ("2026-01-01,A\n2026-07-04,Fourth (observed July 3)", "leaves in doubt"),
        ("2026-01-01,A\n2026-03-04,Holi - optional", "leaves in doubt"),
        ("2026-12-24,Eve*\n* We close at noon.", "line 2: `* We close at noon.`"),
        ("2026-12-24,Eve\nNote: 31 December is off too.", "line 2"),
        ("Name,Date\nA,2026-12-24\nDay after Thanksgiving,", "line 3: this row has no date"),
        ("Fest,Tag,Stand\nA,3.7.,2026-06-15", "columns 2 and 3 both hold dates"),
        ("Name,Updated\nA,2026-06-15", "its only dates are in column 2"),
        ("Working day\n2026-06-13", "its only dates are in column 1"),
        ("Start,End,Days\n2026-08-10,,5\n2026-12-24,2026-12-25,2", "line 2: column 3 gives it"),
        ("2026-01-01,A\n2026-08-10,Shutdown (5 days)", "line 2: column 2 gives it"),
        ("Date,Duration\n2026-01-01,Full day\n2026-12-24,Half day", "only part of a day"),
        ("Desde,Hasta\n2026/5/1,\n2026/8/10,14", "`start = 1, end = 2`"),
        ("2026/8/10,14", "`start = 1, end = 2`"),
        ("2026/4/3,,創立\n2026/12/24,25日,年末", "`start = 1, end = 2`"),
        ("Fecha,Días,Motivo\n2026-04-03,1,Pascua\n2026-12-24,2,Navidad", "column 2 (`Días`)"),
        (
            "2026-02-02\n2026-04-03,Easter\n2026-12-25,Christmas",
            "line 1: only this row has no name",
        ),
        ("Datum;Frei\n2026-04-03;ja\n2026-06-01;nein\n2026-12-25;ja", "column 2 (`Frei`)"),
        ("2026-01-01,A\n2026-04-11,Saturday worked in exchange", "leaves in doubt"),
        ("2026-01-01,A\n2026-04-11,Working day in lieu of Easter", "leaves in doubt"),
        ("2026/1/1,元日\n2026/4/11,出勤日（年末の振替休日分）", "leaves in doubt"),
        ("2026/1/1,元日\n2026/12/28,納会 15時終業", "closes only part of a day"),
        ("2026-01-01\n# Working Saturdays\n2026-04-11", "line 2: `# Working Saturdays`"),
        (r#"{"workdays": {"2026-04-11": "A"}}"#, "under `workdays`"),
        ("holidays:\n  - 2026-04-03\nshutdown:\n  from: 2026-12-24", "under `shutdown.from`"),
        (
            r#"[{"date": "2026-04-03", "x": {"off": true}}, {"date": "2026-05-05", "x": {"off": false}}]"#,
            "(`x.off`)",
        ),
        ("Start,End,All day\n2026-12-24,2026-12-27,True", "first day back at work"),
        ("Fecha,Nombre,Tipo\n2026-01-01,Uno,Festivo\n2026-03-19,Dos,Laborable", "(`Tipo`)"),
        ("2026/8/14～8/10", "is a range in doubt"),
        ("start,end\n2026-01-01,2026-01-02\n2026-05-01,2026-05-02", "first day back at work"),
        ("2026-08-10..14,Summer\n2026-08-12,Working day", "both as a day off and as worked"),
        (r#"{"holidays": ["2026-01-01"], "workdays": ["2026-01-04"]}"#, "division = \"holidays\""),
        (r#"{"2026-01-01": true, "2026-01-02": false}"#, "off_when"),
    ] {
        assert_refused(of_file(text, ""), cause);
    }
}

#[test]
fn the_option_that_a_refusal_offers_works() {
    let hours = "Date,Closed\n2026-04-03,\n2026-12-24,from 13:00\n2026-12-25,";
    let kinds = "Date,Type\n2026-04-03,A\n2026-05-05,memo\n2026-12-24..25,B";
    assert_all_read(&[
        (hours, "off_when = { column = 2, is = ['*', ''] }"),
        (
            &format!("{hours}\n2026-12-31,from 15:00").replace("from 13:00", ""),
            "except = ['15:00']",
        ),
        (kinds, "off_when = { column = 2, is = ['A', 'B'] }"),
        (kinds, "except = ['memo']"),
        ("2026/4/3,,創立\n2026/12/24,25日,年末", "start = 1, end = 2"),
        ("2026-02-02\n2026-04-03,Easter\n2026-12-24..25,Christmas", "except = ['2026-02-02']"),
        ("2026-04-03\n2026-12-24,Eve\n2026-12-25,Christmas", "start = 1"),
        ("Date,Type\n2026-04-03,\n2026-12-24..25,B", "off_when = { column = 2, is = ['*', ''] }"),
        ("checked: 2026-02-02\ndays:\n  - 2026-04-03\n  - 2026-12-24..25", "division = 'days'"),
    ]);
}
