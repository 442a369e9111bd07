-- Minute buckets over a year, with ranges that start and end in mid-day.

--- data
CREATE TABLE readings (ts timestamptz NOT NULL, sensor integer NOT NULL, watts integer NOT NULL);
INSERT INTO readings
SELECT timestamptz '2024-01-01Z' + i::float8 / :rows * interval '365 days', floor(random() * 20), floor(random() * 3000) FROM generate_series(1, :rows) AS i;
CREATE INDEX ON readings (ts) INCLUDE (sensor, watts);

--- spec
CREATE VIEW power AS
SELECT date_trunc('minute', ts) AS bucket, sensor, count(*) AS readings, sum(watts) AS watts, max(watts) AS peak FROM readings GROUP BY 1, 2;

--- copy
readings

--- write
INSERT INTO readings VALUES (timestamptz '2024-12-31Z' + $1::bigint * interval '10 ms', $1 % 20, ($1 + $2::bigint) % 3000)

--- rollups
CREATE TABLE IF NOT EXISTS rollup_days AS
SELECT date_trunc('day', ts) AS bucket, sensor, count(*) AS readings, sum(watts) AS watts, max(watts) AS peak FROM readings GROUP BY 1, 2 ORDER BY 1;
CREATE INDEX IF NOT EXISTS rollup_days_bucket ON rollup_days (bucket);

--- ask Nine ragged months, by sensor
SELECT sensor, readings, watts, peak FROM power WHERE bucket >= '2024-02-03T13:37:00Z' AND bucket < '2024-11-20T09:11:00Z' GROUP BY 1
--- postgres
SELECT sensor, count(*), sum(watts), max(watts) FROM readings WHERE ts >= '2024-02-03T13:37:00Z' AND ts < '2024-11-20T09:11:00Z' GROUP BY 1
--- rollup
SELECT sensor, sum(readings), sum(watts), max(peak) FROM (
    SELECT sensor, readings, watts, peak FROM rollup_days WHERE bucket >= '2024-02-04Z' AND bucket < '2024-11-20Z'
    UNION ALL SELECT sensor, 1, watts, watts FROM readings WHERE ts >= '2024-02-03 13:37Z' AND ts < '2024-02-04Z'
    UNION ALL SELECT sensor, 1, watts, watts FROM readings WHERE ts >= '2024-11-20Z' AND ts < '2024-11-20 09:11Z') AS parts GROUP BY 1

--- ask A ragged month of one sensor
SELECT watts FROM power WHERE sensor = 7 AND bucket >= '2024-06-10T08:05:00Z' AND bucket < '2024-07-10T17:43:00Z'
--- postgres
SELECT sum(watts) FROM readings WHERE sensor = 7 AND ts >= '2024-06-10T08:05:00Z' AND ts < '2024-07-10T17:43:00Z'
--- rollup
SELECT sum(watts) FROM (
    SELECT sensor, watts FROM rollup_days WHERE bucket >= '2024-06-11Z' AND bucket < '2024-07-10Z'
    UNION ALL SELECT sensor, watts FROM readings WHERE ts >= '2024-06-10 08:05Z' AND ts < '2024-06-11Z'
    UNION ALL SELECT sensor, watts FROM readings WHERE ts >= '2024-07-10Z' AND ts < '2024-07-10 17:43Z') AS parts WHERE sensor = 7

--- ask Six hours by minute
SELECT bucket, watts FROM power WHERE bucket >= '2024-08-15T09:17:00Z' AND bucket < '2024-08-15T15:17:00Z' GROUP BY 1
--- postgres
SELECT date_trunc('minute', ts), sum(watts) FROM readings WHERE ts >= '2024-08-15T09:17:00Z' AND ts < '2024-08-15T15:17:00Z' GROUP BY 1
