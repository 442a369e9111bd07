SELECT meter, sum(quantity), max(quantity), round(coalesce(sum(quantity * unit_price) FILTER (WHERE i.plan IS NULL), 0), 2)
FROM usage_events JOIN tenants AS t ON t.id = tenant_id LEFT JOIN included_meters AS i USING (plan, meter)
WHERE tenant_id = 'c4ca4238-a0b9-2382-0dcc-509a6f75849b' AND at >= current_date - 30 GROUP BY meter;

SELECT date_trunc('day', at), properties ->> 'region', count(DISTINCT user_id) FROM usage_events WHERE at >= current_date - 7 GROUP BY 1, 2;

SELECT name, count(*), max(at) FROM usage_events JOIN tenants ON tenants.id = tenant_id
WHERE plan = 'free' AND at >= current_date - 30 GROUP BY name HAVING count(*) > 200;
