"""Prints what psycopg 3 makes of a server."""

import datetime
import re
import sys

import psycopg

dsn = sys.argv[1]
every_type, by_every_key, by_borough = (re.sub(r"\$\d+", "%s", query) for query in sys.argv[2:])

with psycopg.connect(dsn) as conn:
    try:
        conn.execute("SELECT wrong FROM hours")
    except psycopg.errors.UndefinedColumn as e:
        print(e.sqlstate, e.diag.statement_position)
        conn.rollback()

    conn.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
    things = conn.execute(every_type).fetchall()
    print(things)
    # psycopg knows no binary form of an enum.
    print(conn.execute(every_type.replace("mood", "mood::text"), binary=True).fetchall())
    print("matched", conn.execute(by_every_key, things[0][:15]).fetchone()[0])

    start = datetime.datetime(2024, 1, 17, 5, tzinfo=datetime.timezone.utc)
    with conn.transaction():
        for end in datetime.date(2024, 3, 1), datetime.datetime(2024, 4, 1), "2024-05-01":
            print(conn.execute(by_borough, [start, end, ["Bronx", "Queens"]], prepare=True).fetchall())
    conn.rollback()

    with conn.pipeline():
        cursors = [conn.execute("SELECT sum(things) FROM things WHERE id <= %s", [n]) for n in (1, 70_000, 2**40)]
    print([cursor.fetchone() for cursor in cursors])
