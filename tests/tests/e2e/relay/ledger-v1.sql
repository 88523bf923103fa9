PRAGMA application_id = 1380729177;
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
BEGIN TRANSACTION;
CREATE TABLE jobs (name TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO "jobs" VALUES('daily','{"rule":"{\"cron\":\"15 21 * * *\",\"zone\":\"Asia/Tokyo\",\"calendar\":null,\"on_day_off\":\"skip\",\"offset\":0}","mark":"2026-07-14T12:15:00Z","sent_ahead":[],"newest":["2026-07-14T12:15:00Z","2026-07-14"],"anchor":"2026-07-14T12:15:00Z","pauses":[],"schedule_gone":false,"blind_since":null,"stories":{"relay/daily":{"told":["dispatch_failed/RateLimit"],"told_at":"2026-07-14T12:15:00.063140353Z","reminders":0,"relapses":0,"held":null,"held_slots":{"ids":[],"is_range":false},"recovery":null},"relay/daily/unsent":{"told":["missed/"],"told_at":"2026-07-13T12:15:00.001237125Z","reminders":0,"relapses":0,"held":null,"held_slots":{"ids":[],"is_range":false},"recovery":null}}}');
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL, letter TEXT NOT NULL) STRICT;
INSERT INTO "outbox" VALUES(2,'hook','{"alert":{"kind":"dispatch_failed","topic":"relay/daily","resolved":false,"summary":{"en":"daily: the dispatch failed: 403 Forbidden: You have exceeded a secondary rate limit.","ja":"daily: ディスパッチに失敗しました: 403 Forbidden: You have exceeded a secondary rate limit."},"detail":{"en":"Slot daily@2026-07-14T12:15:00Z, due 2026-07-14 21:15 Asia/Tokyo, in acme/batch.\n403 Forbidden: You have exceeded a secondary rate limit.\nIt is sent again, from 2026-07-14 21:25 Asia/Tokyo.","ja":"スロット daily@2026-07-14T12:15:00Z（予定 2026-07-14 21:15 Asia/Tokyo、リポジトリ acme/batch）。\n403 Forbidden: You have exceeded a secondary rate limit.\n2026-07-14 21:25 Asia/Tokyo 以降に再送します。"},"hint":{"en":"The token has hit a rate limit; see what else uses it.\nA 204 alone never proves a run: it says only that GitHub took the request.","ja":"トークンがレート制限に達しました。同じトークンを使う他の処理を確認してください。\n204 は GitHub がリクエストを受け付けたことを示すだけで、実行された証拠にはなりません。"},"slots":["daily@2026-07-14T12:15:00Z"],"link":"http://127.0.0.1/acme/batch/actions"},"written_at":"2026-07-14T12:15:00.063140353Z","error":"no connection (Connection refused (os error 111))","not_before":null}');
CREATE TABLE polls (path TEXT PRIMARY KEY, etag TEXT NOT NULL, value TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
CREATE TABLE relay (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL) STRICT;
INSERT INTO "relay" VALUES(1,'{"stories":{},"pace":{"turns":["2026-07-14T12:15:00.005323270Z"],"asked_at":"2026-07-14T12:15:00.005323270Z"},"chores_at":"2026-07-14T12:15:01.076838252Z","findings":[]}');
CREATE TABLE slots (
        job TEXT NOT NULL, at INTEGER NOT NULL, status TEXT NOT NULL, open INTEGER NOT NULL, row TEXT NOT NULL,
        PRIMARY KEY (job, at)
    ) STRICT, WITHOUT ROWID;
INSERT INTO "slots" VALUES('daily',1783858500,'missed',0,'{"slot":"daily@2026-07-12T12:15:00Z","date":"2026-07-12","status":"missed","note":"no pass came within `catch_up` (1h)","attempts":0}');
INSERT INTO "slots" VALUES('daily',1783944900,'sent',0,'{"slot":"daily@2026-07-13T12:15:00Z","date":"2026-07-13","status":"sent","attempts":1,"sent_at":"2026-07-13T12:15:00.001237125Z"}');
INSERT INTO "slots" VALUES('daily',1784031300,'waiting',1,'{"slot":"daily@2026-07-14T12:15:00Z","date":"2026-07-14","status":"waiting","note":"403 Forbidden: You have exceeded a secondary rate limit.","attempts":1,"wake_at":"2026-07-14T12:25:00.063140353Z","tries":{"first_at":"2026-07-14T12:15:00.005323270Z","last_at":"2026-07-14T12:15:00.005323270Z","failed":1}}');
CREATE TABLE steering (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, job TEXT NOT NULL, line TEXT NOT NULL) STRICT;
INSERT INTO "steering" VALUES(1,1783947600,'daily','{"at":"2026-07-13T13:00:00.000000852Z","job":"daily","command":"pause","note":"until 2026-07-13 23:00 Asia/Tokyo: audit","user":null}');
CREATE INDEX slots_open ON slots (job, at) WHERE open;
CREATE INDEX slots_by_time ON slots (at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('outbox',2);
COMMIT;
