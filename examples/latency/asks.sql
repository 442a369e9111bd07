-- True percentiles for each team, not averages of each minute's.
SELECT team, requests, error_rate, mean_ms, deviation_ms, p50_ms, p99_ms FROM latency GROUP BY team;

-- One service by the quarter hour.
SELECT buckets(bucket, '15 minutes'), p99_ms, slowest_ms FROM latency
WHERE service = 'checkout' AND bucket >= '2024-05-01T09:00:00Z' AND bucket < '2024-05-01T12:00:00Z' GROUP BY 1;

-- The share of searches that were done by the end of each band.
SELECT band, round(sum(requests) OVER (ORDER BY band) / sum(requests) OVER (), 3) AS share FROM latency_bands
WHERE service = 'search' GROUP BY band;
