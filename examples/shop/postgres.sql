SELECT country, count(*), count(DISTINCT customer_id), sum(total) FILTER (WHERE status <> 'cancelled'), avg(total),
       round(100.0 * count(*) FILTER (WHERE status = 'cancelled') / count(*), 1)
FROM orders LEFT JOIN customers ON customers.id = customer_id
WHERE placed_at >= '2024-02-01Z' AND placed_at < '2024-03-01Z' GROUP BY country;

SELECT date_trunc('month', placed_at, 'Europe/Oslo'), sum(total) FILTER (WHERE status <> 'cancelled') FROM orders GROUP BY 1;

SELECT p.name, sum(quantity), sum(quantity * unit_price * (1 - discount)), bool_or(discount > 0)
FROM order_lines JOIN orders AS o ON o.id = order_id JOIN products AS p ON p.id = product_id JOIN categories AS k ON k.id = category_id
WHERE k.name = 'tea' AND status <> 'cancelled' AND NOT EXISTS (SELECT FROM refunds WHERE refunds.order_id = o.id)
GROUP BY 1 ORDER BY 3 DESC LIMIT 5;

SELECT segment, count(*) FROM customers GROUP BY segment;
