-- The value of setting $1 that a session would get if it began now, or $2 if this one
-- cannot tell. ALTER DATABASE and ALTER ROLE reach no session that has already begun.
SELECT CASE
    WHEN source = 'client' THEN setting
    WHEN chosen IS NOT NULL THEN set_config(name, chosen, true) -- for its usual spelling
    WHEN source IN ('global', 'database', 'user', 'database user') THEN $2
    ELSE setting
    END
FROM pg_settings LEFT JOIN (
    SELECT substr(entry, length($1) + 2) AS chosen
    FROM pg_db_role_setting, unnest(setconfig) AS entry
    WHERE entry ILIKE $1 || '=%'
      AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
      AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
    ORDER BY setrole = 0, setdatabase = 0 LIMIT 1
) AS own ON true
WHERE name = $1
