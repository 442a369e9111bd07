-- February by country. Guests have none.
SELECT country, orders, buyers, revenue, average_order, cancelled_percent FROM sales
WHERE bucket >= '2024-02-01T00:00:00Z' AND bucket < '2024-03-01T00:00:00Z' GROUP BY country;

-- Revenue by month, as the calendar runs in Oslo.
SELECT date_trunc('month', bucket, 'Europe/Oslo') AS month, revenue FROM sales GROUP BY 1;

-- The five best-selling teas.
SELECT product, units, revenue, discounted FROM product_sales WHERE category = 'tea'
GROUP BY product ORDER BY revenue DESC LIMIT 5;

-- Customers by segment.
SELECT segment, customers FROM customer_base GROUP BY segment;
