-- 100,000 rows in one answer: a hundred days of a thousand products.

--- data
CREATE TABLE lines (ts timestamptz NOT NULL, product text NOT NULL, amount numeric(10, 2) NOT NULL);
INSERT INTO lines SELECT timestamptz '2024-01-01Z' + (i - 1)::float8 / :rows * interval '100 days', 'product ' || i % (:base / 300), random() * 100
FROM generate_series(1, :rows) AS i;

--- spec
CREATE VIEW sales AS SELECT date_trunc('day', ts) AS bucket, product, count(*) AS lines, sum(amount) AS amount FROM lines GROUP BY 1, 2;

--- copy
lines

--- write
INSERT INTO lines VALUES ('2024-04-09 12:00Z', 'product ' || $1::bigint % ($2::bigint / 3000 + 1), 9.99)

--- rollups
CREATE TABLE IF NOT EXISTS rollup_days AS
SELECT date_trunc('day', ts) AS bucket, product, count(*) AS lines, sum(amount) AS amount FROM lines GROUP BY 1, 2 ORDER BY 1, 2;

--- ask Every day of every product [steady]
SELECT bucket, product, lines, amount FROM sales GROUP BY 1, 2
--- postgres
SELECT date_bin('1 day', ts, timestamptz 'epoch'), product, count(*), sum(amount) FROM lines GROUP BY 1, 2
--- rollup
SELECT bucket, product, lines, amount FROM rollup_days
