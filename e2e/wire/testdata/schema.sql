CREATE SCHEMA raw;
CREATE TYPE mood AS ENUM ('sad', 'glad');

-- A column of each type that a key can have.
CREATE TABLE raw.things (
    id int, flag boolean, small smallint, big bigint, price numeric(10, 2), amount numeric, single real, double float8,
    name text, code varchar(8), padded char(4), day date, wall timestamp, instant timestamptz, token uuid, mood mood);
INSERT INTO raw.things VALUES
    (1, true, 7, 9007199254740993, 12.50, 123456789012345678901234.000001, 1.5, 0.1,
     'Tromsø', 'a"b', 'ab', '2024-01-17', '2024-01-17 05:10:00.25', '2024-07-17 05:10:00.25Z', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'glad'),
    (2, false, -32768, -1, -0.05, 0, -1e-7, 1e300,
     '', '', '', '1969-12-31', '1969-12-31 23:59:59', '1999-12-31 23:59:59Z', '00000000-0000-0000-0000-000000000000', 'sad');
INSERT INTO raw.things (id) VALUES (3);

-- A ride about every three hours, for more than a year.
CREATE TABLE raw.rides AS
SELECT timestamptz '2023-12-20 00:00Z' + i * interval '10007.3 seconds' AS at,
       (ARRAY['Bronx', 'Queens', 'Manhattan'])[1 + i % 3] AS borough, (i * 7919 % 10000 / 100.0)::numeric(10, 2) AS fare
FROM generate_series(1, 3500) AS i;
