-- Six keys, with nearly as many cells as rows. More rows are more days.

--- data
CREATE TABLE clicks (ts timestamptz NOT NULL, country integer NOT NULL, device text NOT NULL, browser text NOT NULL,
                     campaign integer NOT NULL, page integer NOT NULL, source text NOT NULL, cents integer NOT NULL);
INSERT INTO clicks
SELECT timestamptz '2024-01-01Z' + i::float8 / :base * interval '10 days', floor(random() ^ 2 * 60), 'device ' || floor(random() * 4),
       'browser ' || floor(random() ^ 2 * 12), floor(random() ^ 2 * 300), floor(random() ^ 3 * 1000), 'source ' || floor(random() * 20), floor(random() * 500)
FROM generate_series(1, :rows) AS i;
CREATE INDEX ON clicks (ts);
CREATE INDEX ON clicks (country, device);
CREATE INDEX ON clicks (campaign, source);

--- spec
CREATE VIEW traffic AS
SELECT buckets(ts, '1 hour', '1 day') AS bucket, country, device, browser, campaign, page, source, count(*) AS clicks, sum(cents) AS cents
FROM clicks GROUP BY 1, 2, 3, 4, 5, 6, 7;

--- copy
clicks

--- write
INSERT INTO clicks VALUES ('2024-01-10 12:00Z', $1::bigint % 60, 'device 1', 'browser 1', $1 % 299, ($1 + $2::bigint) % 997, 'source 1', 5)

--- rollups
CREATE TABLE IF NOT EXISTS rollup_days AS
SELECT date_trunc('day', ts) AS bucket, country, device, browser, campaign, page, source, count(*) AS clicks, sum(cents) AS cents
FROM clicks GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 2, 3;
CREATE INDEX IF NOT EXISTS rollup_days_country ON rollup_days (country, device, bucket);
CREATE INDEX IF NOT EXISTS rollup_days_campaign ON rollup_days (campaign, source, bucket);

--- ask Two keys filtered, by a third
SELECT browser, clicks, cents FROM traffic WHERE country = 3 AND device = 'device 1' GROUP BY 1
--- postgres
SELECT browser, count(*), sum(cents) FROM clicks WHERE country = 3 AND device = 'device 1' GROUP BY 1
--- rollup
SELECT browser, sum(clicks), sum(cents) FROM rollup_days WHERE country = 3 AND device = 'device 1' GROUP BY 1

--- ask Three keys filtered
SELECT clicks, cents FROM traffic WHERE campaign IN (1, 2, 3) AND source = 'source 7' AND browser = 'browser 0'
--- postgres
SELECT count(*), sum(cents) FROM clicks WHERE campaign IN (1, 2, 3) AND source = 'source 7' AND browser = 'browser 0'
--- rollup
SELECT coalesce(sum(clicks), 0), sum(cents) FROM rollup_days WHERE campaign IN (1, 2, 3) AND source = 'source 7' AND browser = 'browser 0'

--- ask Two keys filtered, top pages of a week [steady ordered]
SELECT page, clicks FROM traffic WHERE country = 0 AND source = 'source 2' AND bucket >= '2024-01-02T00:00:00Z' AND bucket < '2024-01-09T00:00:00Z'
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
--- postgres
SELECT page, count(*) FROM clicks WHERE country = 0 AND source = 'source 2' AND ts >= '2024-01-02T00:00:00Z' AND ts < '2024-01-09T00:00:00Z'
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
--- rollup
SELECT page, sum(clicks) FROM rollup_days WHERE country = 0 AND source = 'source 2' AND bucket >= '2024-01-02T00:00:00Z' AND bucket < '2024-01-09T00:00:00Z'
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
