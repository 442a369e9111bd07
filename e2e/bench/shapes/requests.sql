-- A few million rows with a few hundred keys, under a view with expressions and
-- floats. The plain view has as many cells and measures.

--- data [typical]
CREATE TABLE requests (ts timestamptz NOT NULL, route text NOT NULL, status integer NOT NULL, units integer NOT NULL,
                       price numeric(10, 4) NOT NULL, bytes integer NOT NULL, ms double precision NOT NULL);
INSERT INTO requests
SELECT timestamptz '2024-01-01Z' + i::float8 / :base * interval '3 days', '/Route/' || floor(random() ^ 3 * 200),
       (ARRAY[200, 404, 500])[1 + floor(random() ^ 8 * 3)], 1 + floor(random() * 9), random(), floor(random() * 50000), exp(1 + 5 * random())
FROM generate_series(1, :rows) AS i;
CREATE INDEX ON requests (ts);

--- plain-spec
CREATE VIEW service AS
SELECT buckets(ts, '1 hour', '1 day') AS bucket, route, status, count(*) AS requests, count(ms) AS timed,
       sum(price) AS cost, sum(units) AS units, avg(bytes) AS bytes
FROM requests GROUP BY 1, 2, 3;

--- spec
CREATE VIEW service AS
SELECT buckets(ts, '1 hour', '1 day') AS bucket, lower(route) AS route,
       CASE WHEN status < 400 THEN 'ok' WHEN status < 500 THEN 'refused' ELSE 'failed' END AS outcome,
       count(*) AS requests, count(*) FILTER (WHERE ms > 200) AS slow,
       sum(units * price) AS cost, sum(ms) AS ms, avg(bytes / ms) AS speed
FROM requests GROUP BY 1, 2, 3;

--- copy
requests

--- write
INSERT INTO requests VALUES ('2024-01-03 12:00Z', '/Route/' || $1::bigint % 200, 200, 1, 0.5, ($1 + $2::bigint) % 50000, exp(1 + 5 * random()))

--- rollups
CREATE TABLE IF NOT EXISTS rollup_days AS
SELECT date_trunc('day', ts) AS bucket, lower(route) AS route, status, count(*) AS requests, count(*) FILTER (WHERE ms > 200) AS slow,
       sum(units * price) AS cost, sum(ms) AS ms, sum(bytes / ms) AS speeds
FROM requests GROUP BY 1, 2, 3;
CREATE TABLE IF NOT EXISTS rollup_hours AS
SELECT date_trunc('hour', ts) AS bucket, lower(route) AS route, status, count(*) AS requests, sum(ms) AS ms FROM requests GROUP BY 1, 2, 3 ORDER BY 1;
CREATE INDEX IF NOT EXISTS rollup_hours_route ON rollup_hours (route, bucket);

--- ask Every measure by outcome
SELECT outcome, requests, slow, cost, ms, speed FROM service GROUP BY 1
--- postgres
SELECT CASE WHEN status < 400 THEN 'ok' WHEN status < 500 THEN 'refused' ELSE 'failed' END,
       count(*), count(*) FILTER (WHERE ms > 200), sum(units * price), sum(ms), avg(bytes / ms) FROM requests GROUP BY 1
--- rollup
SELECT CASE WHEN status < 400 THEN 'ok' WHEN status < 500 THEN 'refused' ELSE 'failed' END,
       sum(requests), sum(slow), sum(cost), sum(ms), sum(speeds) / sum(requests) FROM rollup_days GROUP BY 1

--- ask The ten dearest routes [ordered]
SELECT route, cost FROM service GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
--- postgres
SELECT lower(route), sum(units * price) FROM requests GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
--- rollup
SELECT route, sum(cost) FROM rollup_days GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10

--- ask One route's day by hour [steady]
SELECT bucket, ms / requests AS mean FROM service WHERE route = '/route/0' AND bucket >= '2024-01-02T00:00:00Z' AND bucket < '2024-01-03T00:00:00Z' GROUP BY 1
--- postgres
SELECT date_trunc('hour', ts), avg(ms) FROM requests WHERE lower(route) = '/route/0' AND ts >= '2024-01-02T00:00:00Z' AND ts < '2024-01-03T00:00:00Z' GROUP BY 1
--- rollup
SELECT bucket, sum(ms) / sum(requests) FROM rollup_hours WHERE route = '/route/0' AND bucket >= '2024-01-02Z' AND bucket < '2024-01-03Z' GROUP BY 1
