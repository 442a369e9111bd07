-- The data, the spec and the first ten asks come from examples/taxi.

--- copy
yellow_trips (pickup_at, payment_type, pu_location_id, do_location_id, fare_amount, tip_amount, trip_distance)

--- write
INSERT INTO yellow_trips
SELECT $1::bigint + $2::bigint, vendor_id, pickup_at, passenger_count, trip_distance, pu_location_id, do_location_id, payment_type, fare_amount, tip_amount
FROM yellow_trips WHERE id = $2::bigint - $1::bigint % 20000

--- rollups
CREATE TABLE IF NOT EXISTS rollup_hours AS
SELECT date_bin('1 hour', pickup_at, timestamptz 'epoch') AS bucket, payment_type, pu_location_id, count(*) AS trips, sum(fare_amount) AS fare
FROM yellow_trips GROUP BY 1, 2, 3 ORDER BY 1;
CREATE INDEX IF NOT EXISTS rollup_hours_bucket ON rollup_hours (bucket);
CREATE TABLE IF NOT EXISTS rollup_days AS
SELECT date_trunc('day', bucket) AS bucket, payment_type, pu_location_id, sum(trips)::bigint AS trips, sum(fare) AS fare
FROM rollup_hours GROUP BY 1, 2, 3;
CREATE TABLE IF NOT EXISTS rollup_dropoffs AS
SELECT date_trunc('day', pickup_at) AS bucket, do_location_id, count(*) AS trips, sum(tip_amount) AS tips, sum(trip_distance) AS distance, sum(fare_amount) AS fare
FROM yellow_trips GROUP BY 1, 2;

--- ask Trips
--- rollup
SELECT sum(trips) FROM rollup_days
--- ask Card trips
--- rollup
SELECT sum(trips) FROM rollup_days WHERE payment_type = 1
--- ask Trips by pickup borough
--- rollup
SELECT borough, sum(trips) FROM rollup_days LEFT JOIN taxi_zones ON location_id = pu_location_id GROUP BY 1
--- ask Fares by payment type [digest]
--- rollup
SELECT payment_type, sum(trips), sum(fare), sum(fare) / sum(trips) FROM rollup_days GROUP BY 1
--- ask Median fare [percentile]
--- ask p99 fare by payment type [percentile]
--- ask Median fare per hour, one day [digest]
--- ask Manhattan pickups, one week
--- rollup
SELECT coalesce(sum(trips), 0) FROM rollup_hours JOIN taxi_zones ON location_id = pu_location_id
WHERE borough = 'Manhattan' AND bucket >= '2024-01-08T05:00:00Z' AND bucket < '2024-01-15T05:00:00Z'
--- ask Trips per hour, one day
--- rollup
SELECT bucket, sum(trips) FROM rollup_hours WHERE bucket >= '2024-01-17T05:00:00Z' AND bucket < '2024-01-18T05:00:00Z' GROUP BY 1
--- ask Tips by dropoff borough [digest]
--- rollup
SELECT borough, sum(trips), sum(tips), sum(distance) / sum(trips), sum(fare) FROM rollup_dropoffs LEFT JOIN taxi_zones ON location_id = do_location_id GROUP BY 1

--- ask Top ten pickup zones [ordered]
SELECT pu_location_id, fare FROM trips GROUP BY 1 ORDER BY fare DESC, 1 LIMIT 10
--- postgres
SELECT pu_location_id, sum(fare_amount) FROM yellow_trips GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10

--- ask Trips per local day [ordered]
SELECT date_trunc('day', bucket, 'America/New_York') AS day, trips FROM trips GROUP BY 1 ORDER BY 1
--- postgres
SELECT date_trunc('day', pickup_at, 'America/New_York'), count(*) FROM yellow_trips GROUP BY 1 ORDER BY 1

--- ask A week of hours, gaps filled [ordered]
SELECT h, coalesce(t.trips, 0) AS trips
FROM generate_series(timestamptz '2024-01-01 00:00Z', timestamptz '2024-01-07 23:00Z', interval '1 hour') AS h
LEFT JOIN (SELECT bucket, trips FROM trips
           WHERE bucket >= '2024-01-01T00:00:00Z' AND bucket < '2024-01-08T00:00:00Z' AND borough = 'Staten Island' GROUP BY 1) AS t ON t.bucket = h
ORDER BY 1
--- postgres
SELECT h, coalesce(t.trips, 0)
FROM generate_series(timestamptz '2024-01-01 00:00Z', timestamptz '2024-01-07 23:00Z', interval '1 hour') AS h
LEFT JOIN (SELECT date_trunc('hour', pickup_at) AS bucket, count(*) AS trips FROM yellow_trips JOIN taxi_zones ON location_id = pu_location_id
           WHERE pickup_at < '2024-01-08T00:00:00Z' AND borough = 'Staten Island' GROUP BY 1) AS t ON t.bucket = h
ORDER BY 1

--- ask Running total of fares by day [ordered]
SELECT date_trunc('day', bucket) AS day, sum(fare) OVER (ORDER BY date_trunc('day', bucket)) AS total FROM trips GROUP BY 1 ORDER BY 1
--- postgres
SELECT date_trunc('day', pickup_at), sum(sum(fare_amount)) OVER (ORDER BY date_trunc('day', pickup_at)) FROM yellow_trips GROUP BY 1 ORDER BY 1
