-- Late updates, scattered over all of history. More rows are more days.

--- data
CREATE TABLE invoices (id bigint PRIMARY KEY, ts timestamptz NOT NULL, office integer NOT NULL, status text NOT NULL, amount numeric(10, 2) NOT NULL);
INSERT INTO invoices
SELECT i, timestamptz '2024-01-01Z' + i::float8 / :base * interval '70 days', floor(random() ^ 2 * 40),
       (ARRAY['paid', 'open', 'void'])[1 + floor(random() ^ 3 * 3)], floor(random() * 2000) / 2
FROM generate_series(1, :rows) AS i;
CREATE INDEX ON invoices (ts);

--- spec
CREATE VIEW ledger AS
SELECT buckets(ts, '1 hour', '1 day') AS bucket, office, status, count(*) AS invoices, sum(amount) AS amount, max(amount) AS largest
FROM invoices GROUP BY 1, 2, 3;

--- copy
invoices (ts, office, status, amount)

--- write
UPDATE invoices SET status = 'refunded', amount = amount - 0.5 WHERE id = 1 + $1::bigint * 104729 % $2::bigint

--- rollups
CREATE TABLE IF NOT EXISTS rollup_days AS
SELECT date_trunc('day', ts) AS bucket, office, status, count(*) AS invoices, sum(amount) AS amount, max(amount) AS largest FROM invoices GROUP BY 1, 2, 3 ORDER BY 1;
CREATE INDEX IF NOT EXISTS rollup_days_bucket ON rollup_days (bucket);
CREATE INDEX IF NOT EXISTS rollup_days_office ON rollup_days (office);

--- ask All history by status
SELECT status, invoices, amount, largest FROM ledger GROUP BY 1
--- postgres
SELECT status, count(*), sum(amount), max(amount) FROM invoices GROUP BY 1
--- rollup
SELECT status, sum(invoices), sum(amount), max(largest) FROM rollup_days GROUP BY 1

--- ask One office by month
SELECT date_trunc('month', bucket) AS month, amount FROM ledger WHERE office = 3 GROUP BY 1
--- postgres
SELECT date_trunc('month', ts), sum(amount) FROM invoices WHERE office = 3 GROUP BY 1
--- rollup
SELECT date_trunc('month', bucket), sum(amount) FROM rollup_days WHERE office = 3 GROUP BY 1

--- ask A month's open invoices by office [steady]
SELECT office, amount FROM ledger WHERE status = 'open' AND bucket >= '2024-02-01T00:00:00Z' AND bucket < '2024-03-01T00:00:00Z' GROUP BY 1
--- postgres
SELECT office, sum(amount) FROM invoices WHERE status = 'open' AND ts >= '2024-02-01T00:00:00Z' AND ts < '2024-03-01T00:00:00Z' GROUP BY 1
--- rollup
SELECT office, sum(amount) FROM rollup_days WHERE status = 'open' AND bucket >= '2024-02-01Z' AND bucket < '2024-03-01Z' GROUP BY 1
