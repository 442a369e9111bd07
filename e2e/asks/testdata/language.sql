-- Keys whose printed forms have one hash, or run together, stay apart.
SELECT DISTINCT k FROM (VALUES ('customer00000001'), ('aqcyzlwaaqpavCgP'), (NULL), ('<nil>'), (''), (NULL)) v (k)

SELECT a, b, count(*) FROM (VALUES ('ab', 'c'), ('a', 'bc'), ('customer00000001', ''), ('aqcyzlwaaqpavCgP', ''), (NULL, ''), ('', NULL)) v (a, b) GROUP BY 1, 2

SELECT 'customer00000001' UNION SELECT 'aqcyzlwaaqpavCgP' UNION SELECT NULL UNION SELECT '<nil>'

SELECT 'customer00000001' INTERSECT SELECT 'aqcyzlwaaqpavCgP'

SELECT '' EXCEPT SELECT 'x'

-- Equal values of different spellings are one key.
SELECT count(DISTINCT n), count(DISTINCT f), count(DISTINCT t), count(DISTINCT i)
FROM (VALUES (1.0, 0::float8, timestamptz '2024-01-01 01:00+01', interval '1 day'), (1.00, '-0', '2024-01-01 00:00Z', '24 hours')) v (n, f, t, i)

SELECT a, b FROM (VALUES (1.0), (2.50), (NULL)) x (a) FULL JOIN (VALUES (1), (2), (NULL)) y (b) ON a = b

SELECT (x * -1)::text FROM (VALUES (0::float8)) v (x)

-- A set operation's OFFSET comes after its sort.
SELECT 3 UNION ALL SELECT 1 UNION ALL SELECT 2 ORDER BY 1 LIMIT 1 OFFSET 1

SELECT x FROM generate_series(1, 3) x LIMIT NULL OFFSET NULL

SELECT x FROM generate_series(1, 5) x ORDER BY x DESC LIMIT 1.5 OFFSET 9223372036854775807

SELECT x / 3 FROM generate_series(1, 9) x ORDER BY 1 OFFSET 1 FETCH FIRST 2 ROWS WITH TIES

-- No keys and no aggregates still make one group.
SELECT 1 FROM generate_series(1, 3) GROUP BY ()

SELECT 1 FROM generate_series(1, 0) HAVING true

-- Joins: on the right of a join, with equal rows, and with conditions that fail on other rows.
SELECT * FROM generate_series(1, 4) a JOIN (generate_series(2, 5) b JOIN generate_series(3, 6) c ON b = c) ON a = b

SELECT * FROM (VALUES (1), (1), (2)) a (x) FULL JOIN (VALUES (1), (1), (3), (3)) b (x) USING (x)

SELECT * FROM generate_series(1, 3) a JOIN generate_series(1, 3) b ON a = b AND 1 / (a - b + 1) = 1

SELECT * FROM (VALUES (1, 'a'), (2, 'b')) l (k, v) NATURAL RIGHT JOIN (VALUES (2.0, 'c'), (3, 'd')) r (k, w)

SELECT j.* FROM ((VALUES (1, 2)) a (x, y) JOIN (VALUES (1, 3)) b (x, z) USING (x)) j (p, q)

SELECT a.x, b.x, u.x, x FROM (VALUES (1), (2)) a (x) LEFT JOIN (VALUES (1)) b (x) USING (x) AS u WHERE b.x IS NULL

SELECT * FROM generate_series(1, 3) a, generate_series(1, a) WITH ORDINALITY b, LATERAL (SELECT a * b.b AS c WHERE b.b > 1) l

SELECT t.shop, best.* FROM shop_totals t LEFT JOIN LATERAL (
    SELECT product, @revenue AS revenue FROM sales WHERE shop = t.shop AND shop > 1 GROUP BY 1 ORDER BY 2 DESC LIMIT 2) best ON true

-- RANGE frames in descending order and with two keys; windows that differ only in where NULL goes.
SELECT x, y, sum(x) OVER (ORDER BY x DESC), sum(x) OVER (ORDER BY y, x), sum(x) OVER (ORDER BY x DESC RANGE 1 PRECEDING),
       count(*) OVER (ORDER BY x NULLS FIRST), count(*) OVER (ORDER BY x NULLS LAST)
FROM (VALUES (1, 1), (2, 1), (2, 1), (4, 0), (NULL, 0)) v (x, y)

-- A frame's sum has the scale of the rows in it, and forgets a NaN that has left.
SELECT sum(n) OVER w, avg(n) OVER w + 0, var_pop(n) OVER w + 0, max(n) OVER w
FROM (VALUES (1, 1.125), (2, 2), (3, 3.5), (4, 'NaN'), (5, 5), (6, 'Infinity'), (7, 7), (8, 8)) v (i, n) WINDOW w AS (ORDER BY i ROWS 1 PRECEDING)

SELECT sum(x) OVER (b ROWS BETWEEN 1 FOLLOWING AND 9223372036854775807 FOLLOWING), count(*) OVER (b RANGE BETWEEN CURRENT ROW AND 2147483647 FOLLOWING)
FROM generate_series(1, 0) x WINDOW a AS (PARTITION BY x % 2), b AS (a ORDER BY x)

SELECT count(*) OVER (ORDER BY x RANGE BETWEEN CURRENT ROW AND 2147483647 FOLLOWING) FROM generate_series(2147483645, 2147483647) x

SELECT count(*) OVER (ORDER BY f RANGE 1.5 PRECEDING), lag(i, 1, 0.5) OVER (ORDER BY f), string_agg(i::text, '-') OVER (ORDER BY f)
FROM (VALUES (1, 0.5::float8), (2, 2), (3, 'NaN'), (4, '-Infinity'), (5, NULL)) v (i, f)

-- Aggregates of every type.
SELECT sum(x), avg(x) + 0, sum(x::bigint * 1000000000000000000), sum(x::real / 3), avg(x::real / 3), stddev(x::float8), var_pop(x::real),
       sum(x * interval '1 month 1 hour')::text, avg(x * interval '1 day')::text, stddev_pop(x * 1000.5) + 0, variance(x) + 0,
       every(x > 0), bool_or(x > 8), min(x::text), max(date '2024-01-01' + x), count(NULL), count(*) FILTER (WHERE x > 2)
FROM generate_series(1, 9) x

SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY x), percentile_disc(0.3) WITHIN GROUP (ORDER BY x DESC), mode() WITHIN GROUP (ORDER BY x / 3),
       (percentile_cont(0.3) WITHIN GROUP (ORDER BY x * interval '1 day'))::text, percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY x),
       string_agg(x::text, ',' ORDER BY x % 3, x DESC), string_agg(DISTINCT (9 - x / 2)::text, ''), sum(DISTINCT x / 2)
FROM generate_series(1, 9) x

SELECT sum(x), avg(x), stddev(x), var_pop(x), min(x), string_agg(x::text, ''), mode() WITHIN GROUP (ORDER BY x) FROM generate_series(1, 0) x

SELECT a, b, grouping(a, b), count(*) FROM generate_series(1, 2) a, generate_series(1, 3) b GROUP BY DISTINCT ROLLUP (a, b), CUBE ((a, b)), ()

SELECT a, count(*) FROM generate_series(1, 0) a GROUP BY GROUPING SETS (a, (), ())

-- Subqueries and NULL.
SELECT x, x IN (SELECT 1 UNION SELECT NULL::int), x NOT IN (SELECT 1), x NOT IN (SELECT 1 WHERE false), x > ALL (VALUES (1), (NULL)),
       x <= ANY (VALUES (1.5)), x <> ALL (VALUES (1), (3)), x = ALL (VALUES (1), (1)), (SELECT 7 WHERE x = 1)
FROM (VALUES (1), (2), (NULL)) v (x)

SELECT a, (WITH c AS (SELECT a * 10 AS n) SELECT (SELECT sum(n + b + a) FROM c) FROM generate_series(1, 1) b) FROM generate_series(1, 3) a

SELECT n, (SELECT n::text) FROM (VALUES (1.0), (1.00)) v (n)

SELECT a, (SELECT max(s) FROM (SELECT sum(b) AS s FROM generate_series(1, a) b GROUP BY ROLLUP (b)) t) FROM generate_series(1, 3) a

SELECT shop, (SELECT count(*) FROM generate_series(1, 9) g WHERE g < shop + {{sales.buyers||40}} * 0) FROM sales GROUP BY shop

WITH sales AS (SELECT 1 AS one), b (two) AS (SELECT one + 1 FROM sales) SELECT * FROM sales, b

SELECT generate_series(1.0, 2, 0.25)

SELECT * FROM generate_series(timestamptz '2024-03-30', '2024-04-01', '1 day') UNION ALL SELECT * FROM generate_series(timestamp '2024-05-31', '2024-01-01', '-1 month')

VALUES (1, 'b'), (2.5, NULL), (NULL, 'a') ORDER BY column2 DESC LIMIT 2 -- ordered

SELECT NULL, '1' UNION ALL SELECT 1, 2.5

SELECT DISTINCT ON (region) region, shop, @revenue FROM sales GROUP BY 1, 2 ORDER BY region, @revenue DESC -- ordered

-- Without ORDER BY, groups come in the order of their keys, nulls first.
SELECT product, region, @orders FROM sales GROUP BY region, product {{||ORDER BY 1 NULLS FIRST, 2 NULLS FIRST}} -- ordered

SELECT product, rank() OVER (ORDER BY @revenue) FROM sales GROUP BY 1 {{||ORDER BY 1 NULLS FIRST}} -- ordered

SELECT * FROM {{sales||sales_rows}} WHERE bucket >= '2024-10-27' AND bucket < '2024-10-28'

TABLE shop_totals

-- Sort keys at the ends of their range, and numerics of several scales, beside NULL.
SELECT n, rank() OVER (ORDER BY n DESC NULLS LAST), rank() OVER (ORDER BY n NULLS FIRST), rank() OVER (ORDER BY n), rank() OVER (ORDER BY d DESC)
FROM (VALUES (9223372036854775807, 1.5), (NULL, 1.25), (-9223372036854775807 - 1, 2), (0, NULL)) v (n, d)
