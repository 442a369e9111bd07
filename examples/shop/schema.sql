CREATE TYPE order_status AS ENUM ('placed', 'paid', 'shipped', 'cancelled');

CREATE TABLE customers (id integer PRIMARY KEY, country char(2) NOT NULL, segment text);
CREATE TABLE categories (id integer PRIMARY KEY, name text NOT NULL);
CREATE TABLE products (id integer PRIMARY KEY, category_id integer REFERENCES categories, name text NOT NULL);
CREATE TABLE orders (
    id          bigint PRIMARY KEY,
    placed_at   timestamptz NOT NULL,
    customer_id integer REFERENCES customers, -- null for a guest
    status      order_status NOT NULL,
    total       numeric(10, 2) NOT NULL
);
CREATE TABLE order_lines (
    order_id   bigint NOT NULL REFERENCES orders,
    product_id integer NOT NULL REFERENCES products,
    added_at   timestamptz NOT NULL,
    quantity   integer NOT NULL,
    unit_price numeric(8, 2) NOT NULL,
    discount   numeric(3, 2) NOT NULL
);
CREATE TABLE refunds (order_id bigint NOT NULL REFERENCES orders, reason text);

-- Ninety days of orders.
SELECT setseed(0.1);
INSERT INTO customers
SELECT id, (ARRAY['NO', 'SE', 'DE', 'US'])[1 + id % 4], (ARRAY['retail', 'retail', 'business'])[1 + id % 3]
FROM generate_series(1, 300) AS id;
INSERT INTO categories VALUES (1, 'tea'), (2, 'coffee'), (3, 'kitchen');
INSERT INTO products SELECT id, 1 + id % 3, 'product ' || id FROM generate_series(1, 40) AS id;
INSERT INTO orders
SELECT id, timestamptz '2024-01-01Z' + id * interval '26 minutes', nullif(floor(random() ^ 2 * 301), 0),
       (ARRAY['placed', 'paid', 'shipped', 'shipped', 'shipped', 'cancelled']::order_status[])[1 + floor(random() * 6)], 0
FROM generate_series(1, 5000) AS id;
INSERT INTO order_lines
SELECT id, 1 + floor(random() * 40), placed_at, 1 + floor(random() * 3), 2 + random() * 40, floor(random() * 1.3) / 10
FROM orders, generate_series(0, id % 3);
UPDATE orders SET total = lines.total
FROM (SELECT order_id, sum(quantity * unit_price * (1 - discount)) AS total FROM order_lines GROUP BY 1) AS lines
WHERE lines.order_id = orders.id;
INSERT INTO refunds SELECT id, 'damaged' FROM orders WHERE status = 'shipped' AND random() < 0.05;
