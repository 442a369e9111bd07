SELECT team, count(*), count(*) FILTER (WHERE status >= 500)::float8 / count(*), avg(duration_ms), stddev_samp(duration_ms),
       percentile_cont(0.5) WITHIN GROUP (ORDER BY round(duration_ms)), percentile_cont(0.99) WITHIN GROUP (ORDER BY round(duration_ms))
FROM requests LEFT JOIN services ON name = service WHERE path NOT LIKE '/health/%' GROUP BY team;

SELECT date_bin('15 minutes', started_at, timestamptz 'epoch'),
       percentile_cont(0.99) WITHIN GROUP (ORDER BY round(duration_ms)), max(round(duration_ms))
FROM requests
WHERE service = 'checkout' AND path NOT LIKE '/health/%' AND started_at >= '2024-05-01 09:00Z' AND started_at < '2024-05-01 12:00Z'
GROUP BY 1;

SELECT band, round(sum(count(*)) OVER (ORDER BY band) / sum(count(*)) OVER (), 3)
FROM requests, width_bucket(duration_ms, 0, 1000, 20) AS band WHERE service = 'search' GROUP BY band;
