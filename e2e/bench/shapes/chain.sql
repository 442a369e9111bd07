-- A million customers behind a chain of two joins, who move all the time. Those
-- with ids below zero have one order each, for timing a single move to city 0.

--- data
CREATE TABLE cities (id integer PRIMARY KEY, country text NOT NULL);
INSERT INTO cities SELECT i, CASE i WHEN 0 THEN 'Elsewhere' ELSE 'country ' || i % 40 END FROM generate_series(0, 2000) AS i;
CREATE TABLE customers (id integer PRIMARY KEY, city_id integer NOT NULL, plan text NOT NULL);
INSERT INTO customers SELECT i, 1 + floor(random() * 2000), (ARRAY['free', 'team', 'business'])[1 + floor(random() ^ 3 * 3)]
FROM generate_series(-1000, least(:rows, :base) * 10 / 3) AS i;
CREATE TABLE orders (ts timestamptz NOT NULL, customer_id integer NOT NULL, amount numeric(10, 2) NOT NULL);
INSERT INTO orders SELECT timestamptz '2024-01-01Z', i, 1 FROM generate_series(-1000, -1) AS i;
INSERT INTO orders SELECT timestamptz '2024-01-01Z' + i::float8 / :base * interval '10 days', 1 + floor(random() ^ 2 * :base * 10 / 3), random() * 200
FROM generate_series(1, :rows) AS i;
CREATE INDEX ON orders (ts);
CREATE INDEX ON orders (customer_id);
CREATE INDEX ON customers (city_id);

--- spec
CREATE VIEW sales AS
SELECT buckets(o.ts, '1 hour', '1 day') AS bucket, c.plan, t.country, count(*) AS orders, sum(o.amount) AS revenue
FROM orders o JOIN customers c ON c.id = o.customer_id JOIN cities t ON t.id = c.city_id GROUP BY 1, 2, 3;

--- copy
orders

--- write
UPDATE customers SET city_id = 1 + ($1::bigint + $2::bigint) % 2000 WHERE id = 1 + $1 * 7919 % (SELECT max(id) FROM customers)

--- rollups
-- A rollup by country would go stale with each move, so it keeps the customer.
CREATE TABLE IF NOT EXISTS rollup_days AS
SELECT date_trunc('day', ts) AS bucket, customer_id, count(*) AS orders, sum(amount) AS revenue FROM orders GROUP BY 1, 2 ORDER BY 1;
CREATE INDEX IF NOT EXISTS rollup_days_bucket ON rollup_days (bucket);
CREATE INDEX IF NOT EXISTS rollup_days_customer ON rollup_days (customer_id);

--- ask Revenue by country
SELECT country, orders, revenue FROM sales GROUP BY 1
--- postgres
SELECT country, count(*), sum(amount) FROM orders JOIN customers c ON c.id = customer_id JOIN cities t ON t.id = city_id GROUP BY 1
--- rollup
SELECT country, sum(orders), sum(revenue) FROM rollup_days JOIN customers c ON c.id = customer_id JOIN cities t ON t.id = city_id GROUP BY 1

--- ask One country by day
SELECT buckets(bucket, '1 day'), revenue FROM sales WHERE country = 'country 7' GROUP BY 1
--- postgres
SELECT date_bin('1 day', ts, timestamptz 'epoch'), sum(amount) FROM orders JOIN customers c ON c.id = customer_id JOIN cities t ON t.id = city_id WHERE country = 'country 7' GROUP BY 1
--- rollup
SELECT bucket, sum(revenue) FROM rollup_days JOIN customers c ON c.id = customer_id JOIN cities t ON t.id = city_id WHERE country = 'country 7' GROUP BY 1

--- ask One day by plan [steady]
SELECT plan, revenue FROM sales WHERE bucket >= '2024-01-05T00:00:00Z' AND bucket < '2024-01-06T00:00:00Z' GROUP BY 1
--- postgres
SELECT plan, sum(amount) FROM orders JOIN customers c ON c.id = customer_id JOIN cities t ON t.id = city_id
WHERE ts >= '2024-01-05T00:00:00Z' AND ts < '2024-01-06T00:00:00Z' GROUP BY 1
--- rollup
SELECT plan, sum(revenue) FROM rollup_days JOIN customers c ON c.id = customer_id JOIN cities t ON t.id = city_id WHERE bucket = '2024-01-05Z' GROUP BY 1
