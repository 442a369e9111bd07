-- Synthetic trips shaped like New York's yellow taxi data: a few busy zones, a daily
-- rhythm, metered fares with a long tail. About 3 million trips a month from 2024-01-01.
--   psql -v months=1 -f data.sql      (the benchmark uses months=6)
\ir tables.sql
\set start '2024-01-01 05:00Z'
\set first 1
\set last :months '* 3000000::bigint'
\ir trips.sql
\ir indexes.sql
