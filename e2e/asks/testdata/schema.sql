CREATE TABLE shops (id int PRIMARY KEY, region text);
INSERT INTO shops VALUES (0, 'north'), (1, 'south'), (2, 'north'), (3, 'East'), (4, NULL);

CREATE TABLE purchases (at timestamptz, shop int, product text, amount numeric(10, 2), quantity int, buyer int);
SELECT setseed(0.25);
-- The rows crowd around changes of the clocks, and the ends of months and years.
INSERT INTO purchases
SELECT CASE WHEN random() > 0.005 THEN centre + (random() - 0.5) * width END, floor(random() * 6),
       (ARRAY['tea', 'Tea', 'coffee', '', NULL])[1 + floor(random() * 5)],
       CASE WHEN random() > 0.05 THEN round((random() * 90 - 10)::numeric, 1) END, floor(random() * 4), floor(random() * 40)
FROM unnest('{2018-11-04 03:00Z, 2019-02-17 02:00Z, 2024-01-01 00:00Z, 2024-02-29 12:00Z, 2024-03-10 06:00Z, 2024-03-31 01:00Z,
              2024-04-06 15:00Z, 2024-09-08 04:00Z, 2024-10-05 15:30Z, 2024-10-27 01:00Z, 2024-11-03 05:30Z}'::timestamptz[]) centre,
     unnest('{4 hours, 60 hours, 40 days}'::interval[]) width, generate_series(1, 45);

CREATE VIEW sales AS
SELECT date_bin('15 minutes', at, 'epoch') AS bucket, p.*, s.region FROM purchases p LEFT JOIN shops s ON s.id = p.shop;

CREATE VIEW sales_rows AS
SELECT bucket, shop, product, region, count(*) AS orders, sum(amount) AS revenue, sum(quantity) AS units, avg(amount) AS mean,
       min(amount) AS cheapest, max(at) AS latest, count(DISTINCT buyer) AS buyers,
       percentile_disc(0.5) WITHIN GROUP (ORDER BY amount) AS median, stddev_samp(amount) AS spread,
       sum(amount) / nullif(sum(quantity), 0) AS per_unit
FROM sales GROUP BY 1, 2, 3, 4;

CREATE VIEW shop_totals AS SELECT shop, sum(quantity) AS sold FROM purchases GROUP BY 1;
