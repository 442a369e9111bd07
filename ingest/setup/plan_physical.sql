-- Sets this database up for `straum run --wal physical`. Run it as a superuser:
--
--     straum plan --wal physical FILE | psql -v ON_ERROR_STOP=1
--
-- It makes a role that may replicate and read the tables, and alters no table. It adds
-- only what is missing, all or nothing, and notes each grant in the role's comment for
-- `straum plan --wal physical --undo`. Run it again for new partitions.
-- A role that may replicate can read the WAL of every database on this server.
DO {{quote}}
DECLARE
{{- template "declare" .}}
    path    text  := current_setting('search_path');
    earlier text;
    t       record;
BEGIN
    SET LOCAL search_path = pg_catalog;
{{template "role"}}

    FOR t IN
        SELECT DISTINCT c.oid, c.oid::regclass::text AS name, c.relnamespace
        {{- template "leaves"}}
    LOOP
        {{- template "grant"}}
    END LOOP;

    -- Each change is a line of the comment, after whatever else it holds.
    SELECT shobj_description(oid, 'pg_authid') INTO earlier FROM pg_roles WHERE rolname = reader;
    FOR t IN
        SELECT string_agg(line, E'\n' ORDER BY place) AS lines
        FROM jsonb_array_elements(changes) WITH ORDINALITY AS made(change, place),
             concat('straum: ', change - 'role' || jsonb_build_object('database', current_database())) AS line
        WHERE line <> ALL (string_to_array(coalesce(earlier, ''), E'\n'))
        HAVING count(*) > 0
    LOOP
        EXECUTE format('COMMENT ON ROLE %I IS %L', reader, concat_ws(E'\n', earlier, t.lines));
    END LOOP;
    PERFORM set_config('search_path', path, true);
END
{{quote}};
