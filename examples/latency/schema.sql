CREATE TABLE services (name text PRIMARY KEY, team text NOT NULL);
CREATE TABLE requests (
    started_at  timestamptz NOT NULL,
    service     text NOT NULL,
    path        text NOT NULL,
    status      smallint NOT NULL,
    duration_ms double precision NOT NULL
);

-- Six hours of requests, with a long tail.
SELECT setseed(0.3);
INSERT INTO services VALUES ('checkout', 'payments'), ('billing', 'payments'), ('search', 'discovery');
INSERT INTO requests
SELECT timestamptz '2024-05-01 08:00Z' + n * interval '1.08 seconds', (ARRAY['checkout', 'billing', 'search'])[1 + n % 3],
       (ARRAY['/carts/', '/users/', '/items/', '/health/'])[1 + floor(random() * 4)] || floor(random() * 1000),
       CASE WHEN random() < 0.02 THEN 503 WHEN random() < 0.05 THEN 404 ELSE 200 END,
       5 + 20 * random() / (1.01 - random())
FROM generate_series(0, 19999) AS n;
