-- Fifty views over one table. More rows are more days.

--- data
CREATE TABLE events (ts timestamptz NOT NULL, kind integer NOT NULL, shop integer NOT NULL, amount numeric(10, 2) NOT NULL);
INSERT INTO events
SELECT timestamptz '2024-01-01Z' + i::float8 / :base * interval '10 days', 1 + floor(random() * 50), floor(random() ^ 2 * 30), random() * 100
FROM generate_series(1, :rows) AS i;
CREATE INDEX ON events (ts);

--- spec [times 50]
CREATE VIEW up_to_:n AS
SELECT buckets(ts, '1 hour', '1 day') AS bucket, shop, count(*) AS events, sum(amount) AS amount FROM events WHERE kind <= :n GROUP BY 1, 2;

--- copy
events

--- write
INSERT INTO events VALUES ('2024-01-10 12:00Z', 1 + $1::bigint % 50, ($1 + $2::bigint) % 29, 9.99)

--- rollups
CREATE TABLE IF NOT EXISTS rollup_days AS
SELECT date_trunc('day', ts) AS bucket, kind, shop, count(*) AS events, sum(amount) AS amount FROM events GROUP BY 1, 2, 3 ORDER BY 2, 1;
CREATE INDEX IF NOT EXISTS rollup_days_kind ON rollup_days (kind, bucket);

--- ask The first view's total
SELECT events, amount FROM up_to_1
--- postgres
SELECT count(*), sum(amount) FROM events WHERE kind <= 1
--- rollup
SELECT sum(events), sum(amount) FROM rollup_days WHERE kind <= 1

--- ask The last view by shop
SELECT shop, amount FROM up_to_50 GROUP BY 1
--- postgres
SELECT shop, sum(amount) FROM events WHERE kind <= 50 GROUP BY 1
--- rollup
SELECT shop, sum(amount) FROM rollup_days WHERE kind <= 50 GROUP BY 1

--- ask A week of the middle view by day [steady]
SELECT buckets(bucket, '1 day'), events FROM up_to_25 WHERE bucket >= '2024-01-02T00:00:00Z' AND bucket < '2024-01-09T00:00:00Z' GROUP BY 1
--- postgres
SELECT date_bin('1 day', ts, timestamptz 'epoch'), count(*) FROM events WHERE kind <= 25 AND ts >= '2024-01-02T00:00:00Z' AND ts < '2024-01-09T00:00:00Z' GROUP BY 1
--- rollup
SELECT bucket, sum(events) FROM rollup_days WHERE kind <= 25 AND bucket >= '2024-01-02Z' AND bucket < '2024-01-09Z' GROUP BY 1
