-- One tenant's bill for the last thirty days.
SELECT meter, quantity, peak, round(charge, 2) AS charge FROM usage
WHERE tenant_id = 'c4ca4238-a0b9-2382-0dcc-509a6f75849b' AND bucket >= current_date - 30 GROUP BY meter;

-- Daily active users by region, for a week.
SELECT buckets(bucket, '1 day'), region, active_users FROM usage WHERE bucket >= current_date - 7 GROUP BY 1, 2;

-- Free tenants that are busy enough to call.
SELECT tenant, events, last_used FROM usage WHERE plan = 'free' AND bucket >= current_date - 30
GROUP BY tenant HAVING events > 200;
