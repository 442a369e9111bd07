-- Distinct counts over millions of users, and percentiles of floats that are nearly
-- all different. Neither can be rolled up by hand. More rows are more days.

--- data
CREATE TABLE visits (ts timestamptz NOT NULL, region text NOT NULL, user_id bigint NOT NULL, ms double precision NOT NULL);
INSERT INTO visits
SELECT timestamptz '2024-01-01Z' + i::float8 / :base * interval '10 days', 'region ' || floor(random() * 8), floor(random() ^ 1.5 * :base * 20), exp(3 + 3 * random())
FROM generate_series(1, :rows) AS i;
CREATE INDEX ON visits (ts) INCLUDE (region, user_id, ms);

--- spec
CREATE VIEW audience AS
SELECT buckets(ts, '1 hour', '1 day') AS bucket, region, count(DISTINCT user_id) AS users,
       percentile_cont(0.5) WITHIN GROUP (ORDER BY ms) AS p50, percentile_cont(0.99) WITHIN GROUP (ORDER BY ms) AS p99
FROM visits GROUP BY 1, 2;

--- copy
visits

--- write
INSERT INTO visits VALUES ('2024-01-10 12:00Z', 'region ' || $1::bigint % 8, $1 * 7919 % $2::bigint, exp(3 + 3 * random()))

--- ask All users
SELECT users FROM audience
--- postgres
SELECT count(*) FROM (SELECT DISTINCT user_id FROM visits) AS users

--- ask A week's users by region [steady]
SELECT region, users FROM audience WHERE bucket >= '2024-01-02T00:00:00Z' AND bucket < '2024-01-09T00:00:00Z' GROUP BY 1
--- postgres
SELECT region, count(DISTINCT user_id) FROM visits WHERE ts >= '2024-01-02T00:00:00Z' AND ts < '2024-01-09T00:00:00Z' GROUP BY 1

--- ask Users per day
SELECT buckets(bucket, '1 day'), users FROM audience GROUP BY 1
--- postgres
SELECT date_bin('1 day', ts, timestamptz 'epoch'), count(DISTINCT user_id) FROM visits GROUP BY 1

--- ask p99 of all visits
SELECT p99 FROM audience
--- postgres
SELECT percentile_cont(0.99) WITHIN GROUP (ORDER BY ms) FROM visits

--- ask A day's median per hour [steady]
SELECT bucket, p50 FROM audience WHERE bucket >= '2024-01-05T00:00:00Z' AND bucket < '2024-01-06T00:00:00Z' GROUP BY 1
--- postgres
SELECT date_trunc('hour', ts), percentile_cont(0.5) WITHIN GROUP (ORDER BY ms) FROM visits WHERE ts >= '2024-01-05T00:00:00Z' AND ts < '2024-01-06T00:00:00Z' GROUP BY 1
