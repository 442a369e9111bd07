CREATE TABLE tenants (id uuid PRIMARY KEY, name text NOT NULL, plan text NOT NULL);
-- The meters that a plan covers at no charge.
CREATE TABLE included_meters (plan text, meter text, PRIMARY KEY (plan, meter));
CREATE TABLE usage_events (
    at         timestamptz NOT NULL,
    tenant_id  uuid NOT NULL,
    user_id    bigint,
    meter      text NOT NULL,
    quantity   numeric NOT NULL,
    unit_price numeric(10, 6) NOT NULL,
    properties jsonb NOT NULL
) PARTITION BY HASH (tenant_id);
CREATE TABLE usage_events_0 PARTITION OF usage_events FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE usage_events_1 PARTITION OF usage_events FOR VALUES WITH (MODULUS 2, REMAINDER 1);

-- Usage over the last 140 days.
SELECT setseed(0.2);
INSERT INTO tenants SELECT md5(n::text)::uuid, 'tenant ' || n, (ARRAY['free', 'team', 'enterprise'])[1 + n % 3] FROM generate_series(0, 19) AS n;
INSERT INTO included_meters VALUES ('team', 'api_calls'), ('enterprise', 'api_calls'), ('enterprise', 'storage_gb');
INSERT INTO usage_events
SELECT now() - n * interval '10 minutes', md5(floor(random() ^ 2 * 20)::text)::uuid, floor(random() * 50),
       (ARRAY['api_calls', 'storage_gb', 'tokens'])[1 + n % 3],
       round((random() * 500)::numeric, (ARRAY[0, 3, 0])[1 + n % 3]), (ARRAY[0.0004, 0.023, 0.000015])[1 + n % 3],
       jsonb_build_object('region', (ARRAY['eu', 'us'])[1 + floor(random() * 2)])
FROM generate_series(1, 20000) AS n;
