-- Input of times
'2024-01-17T05:00:00Z'::timestamptz
'2024-01-17t05:00:00.1234567z'::timestamptz
'2024-01-17 05:00+05:45'::timestamptz
'2024-01-17 05:00 -0330'::timestamptz
'2024-1-7 5:6'::timestamptz
'2024-01-17 24:00:00'::timestamptz
'2024-01-17 24:00:01'::timestamptz
'2024-01-17 23:59:60'::timestamptz
'20240117'::timestamptz
'20240117T050607'::timestamptz
'2024/01/17'::timestamptz
'1/17/2024'::timestamptz
'1/17/24'::timestamptz
'17/1/2024'::timestamptz
'Jan 17, 2024 5:00 PM'::timestamptz
'17 January 2024 12:30 am'::timestamptz
'17-Jan-2024'::timestamptz
'Wed Jan 17 05:00:00 2024 PST'::timestamptz
'2024-01-17 05:00 Europe/Oslo'::timestamptz
'2024-03-10 02:30'::timestamptz
'2024-11-03 01:30'::timestamptz
'2024-02-30'::timestamptz
'2024-13-01'::timestamptz
'0000-01-01'::timestamptz
'0001-01-01 BC'::timestamptz
'2024-01'::timestamptz
'2024'::timestamptz
''::timestamptz
'yes'::timestamptz
'epoch'::timestamptz
' -infinity '::timestamptz
'294276-12-31 23:59:59.999999+00'::timestamptz
'294277-01-01 00:00+00'::timestamptz
'4714-11-24 00:00+00 BC'::timestamptz
'4714-11-23 00:00+00 BC'::timestamptz
'2024-01-17 05:00 Mars/Base'::timestamptz
'2024-01-17+02'::timestamptz
'5874897-12-31'::date
'5874898-01-01'::date
'2024-01-17T23:00:00-05:00'::date
'2024-01-17T05:00:00+09'::timestamp

-- Input of intervals
'1h'::interval
'5m'::interval
'300s'::interval
'300.000s'::interval
'1d 2h'::interval
'1h30m'::interval
'1 day 02:03:04'::interval
'1 2:03:04'::interval
'-1 day +02:03'::interval
'1:30'::interval
'1:30.5'::interval
'100:00:00'::interval
'1-2'::interval
'@ 1 hour ago'::interval
'1.5 years'::interval
'1.5 months'::interval
'0.5 days'::interval
'1.75 weeks'::interval
'1 millisecond 2 microseconds'::interval
'2 decades 1 century'::interval
'90'::interval
'1 hour 30'::interval
'1 day 1 day'::interval
'1 quarter'::interval
'day'::interval
''::interval
'P1Y2M3DT4H5M6.5S'::interval
'PT15M'::interval
'P1W'::interval
'2147483648 days'::interval
'178956971 years'::interval
!'infinity'::interval
!'-infinity'::interval
interval '1' day
interval '90' minute
interval '1.5' second
interval '1 day 2:03' hour

-- Input of numbers and others
' 12 '::int
'+5'::int
'1.0'::int
'1e2'::int
''::int
'2147483648'::int
!'0x1F'::int
!'1_000'::int
'010'::int
'1e3'::numeric
'1.50e1'::numeric
'.5'::numeric
'5.'::numeric
'-0.00'::numeric
'1e-3'::numeric
'0e5'::numeric
'inf'::numeric
'nan'::numeric
'1e131072'::numeric
'1e-16384'::numeric
'1 2'::numeric
'-'::numeric
!'0b11'::numeric
!'1_0.0_1'::numeric
'1e400'::float8
'1e-400'::float8
'inf'::float8
'-Infinity'::float8
'1_0'::float8
'1e23'::float8
'9007199254740993'::float8
'5e22'::float8
'123456789012345'::float8
'1234567890123456'::float8
'1e39'::real
'1e-46'::real
'100000'::real
'1000000'::real
'33554432'::real
'3e10'::real
'TRUE'::bool
'y'::bool
'of'::bool
'o'::bool
'2'::bool
' no '::bool
'A0EEBC99-9C0B4EF8-BB6D6BB9-BD380A11'::uuid
'a0eebc99'::uuid
'{}'::int[]
'{ 1 , NULL }'::int[]
'{1,}'::int[]
'1'::int[]
'{a b, "c,d" ,"NULL",null,"",e\"f}'::text[]
'{"2024-01-17 05:00"}'::timestamptz[]
'{"b":1,"a":2,"b":3}'::jsonb
'[1e2, -0.0, 1.10]'::jsonb
'"\ud83d\ude00\u001f\/"'::jsonb
'"\ud83d"'::jsonb
'{'::jsonb
'01'::jsonb
'nope'::mood
2147483648
-2147483648
9223372036854775808
1e2
NULL
'a'

-- Reading by a pattern
to_timestamp('2024-01-17 05:06:07', 'YYYY-MM-DD HH24:MI:SS')
to_timestamp('2024-01-17T05:06:07.25', 'YYYY-MM-DD"T"HH24:MI:SS.US')
to_timestamp('2024/1/7', 'YYYY-MM-DD')
to_timestamp('  2024   01', 'YYYY MM')
to_timestamp('20240117', 'YYYYMMDD')
to_timestamp('202401', 'YYYYMM')
to_timestamp('17 january 24', 'DD Month YY')
to_timestamp('2024-02-30', 'YYYY-MM-DD')
to_timestamp('2024-xx', 'YYYY-MM')
to_timestamp('2024-060', 'YYYY-DDD')
to_timestamp('2024-01-17 13:00', 'YYYY-MM-DD HH:MI')
to_timestamp('2024-01-17 12:00 AM', 'YYYY-MM-DD HH12:MI AM')
to_timestamp('2024-01-17 05:00 -03:30', 'YYYY-MM-DD HH24:MI TZH:TZM')
to_timestamp('2024-01-17 05:00-03', 'YYYY-MM-DD HH24:MI TZH')
to_timestamp('2024-01-17 05:00+03', 'YYYY-MM-DD HH24:MITZH')
to_timestamp('2024', 'YYYY-MM-DD')
to_timestamp('44-03-15 BC', 'YYYY-MM-DD BC')
to_timestamp('Wed 17th Jan 2024', 'Dy DDth Mon YYYY')
to_timestamp('', 'YYYY')
to_char(timestamptz '2024-07-01 12:00+00', 'TZ tz')
to_char(timestamp '2024-07-01', '')
to_char(timestamp '2024-07-01', 'Year \"x\" "a\"b"')

-- Errors and their codes
1 / 0
1.0 / 0
1::float8 / 0
1 % 0
2147483647 + 1
(-9223372036854775807 - 1) / -1
1e308::float8 * 10
1e-308::float8 / 1e308
1000::numeric(3,1)
'NaN'::numeric::int
sqrt(-1)
sqrt(-1.0)
power(0, -1)
power(-8.0, 0.5)
power(10.0, 200000)
substring('abc', 1, -1)
split_part('a', ',', 0)
'ab' LIKE 'a\'
'a' LIKE 'a' ESCAPE 'xy'
width_bucket(1, 1, 1, 1)
date_trunc('fortnight', ts)
date_trunc('day', '2024-01-01')
date_trunc('day', tz, 'Mars/Base')
extract(hour FROM d)
extract(dow FROM interval '1 day')
date_trunc('week', interval '8 days')
' "a" '::json #> '{}'
extract(timezone FROM ts)
date_bin('1 month', timestamp '2024-01-01', timestamp '2001-01-01')
date_bin('0', timestamp '2024-01-01', timestamp '2001-01-01')
1 + 'a'
1 + true
'1' + '2'
x = 1
j = j
e = x
coalesce(1, x)
CASE WHEN 1 THEN 2 END
u::int
nonesuch(1)
round(f, 1)
'"a"'::jsonb::int
!'null'::jsonb::int
'1.5'::jsonb::int

-- Constants that a condition guards
CASE WHEN false THEN 1 / 0 ELSE 2 END
coalesce(1, 1 / 0)
i + 1 / 0
CASE WHEN b THEN 1 ELSE 1 / 0 END
CASE WHEN false THEN 1 / 0 ELSE i END
i / 0 = 1 OR true

-- Scales and sizes
1 / 3.0
10000 / 3.0
1e-20 / 3
sqrt(2.0)
sqrt(1e-41)
!power(2.0, 0.5)
!power(99999999.99, 0.5)
!power(100.0, 0.5)
!power(10000.0, 0.5)
!power(1000000.0, 1.5)
!power(0.01, 0.5)
!power(0.0001, 0.5)
!power(1.05, 1234.5)
!power(10.0, 2500.5)
!power(1000.0, 3)
length((1e131071 + 1e-16383)::text)
1e131071 * 10
1e-16383 * 0.5 > 0
1e131071 > 1e-16383
length((1e131071 % 7e-16383)::text)
!power(1.0000001, 100000000)
!power(2.0, -10)
!power(10.0, 20)
!power(0.1, 5)
!power(0.5, 5000)
!power(-1.0, 10000000001)
power(1.1::float8, 100)
!length(round(1.5, 2147483647)::text)
round(1.5, -2147483647)
left('abc', -2147483648)
substring('abc', 2, 2147483647)
tz AT TIME ZONE interval '-05:30'
!timestamp 'infinity' - timestamp '2024-01-01'
!extract(epoch FROM interval 'infinity')
floor(extract(epoch FROM timestamptz '2024-01-17 05:30+00') / 7200) * 7200
pg_catalog.lower('A') OPERATOR(pg_catalog.||) 'b'::text
date(tz)

-- initcap and make_interval
initcap('hELLO o''NEIL, 1ST a_b x-y éa aéB')
initcap('')
initcap(NULL)
initcap(c)
initcap(1)
make_interval()
make_interval(1, 2, 3, 4, 5, 6, 7.5)
make_interval(1, -14)
make_interval(days => 7)
make_interval(secs => 0.0000005, hours := -25, mins => s)
make_interval(secs => 0.0000015)
make_interval(1, days => '3')
make_interval(days => NULL)
make_interval(days => 1.5)
make_interval(days => l)
make_interval(day => 1)
make_interval(1, years => 1)
make_interval(days => 1, 2)
make_interval(1, 2, 3, 4, 5, 6, 7, 8)
make_interval(secs => 'NaN')
make_interval(secs => 'Infinity')
make_interval(hours => 2147483647, mins => 2147483647)
tz - make_interval(months => 1, days => i)
!make_interval(years => 178956971, months => -100)
!make_interval(weeks => 306783379, days => -100)
!make_interval(weeks => 1, days => 2147483647)
!make_interval(secs => 1e13)
!make_interval(secs => 1e308)
!make_interval(hours => 2147483647, secs => 9e12)
