-- Reverts what `straum plan --wal physical` noted for this database in the role's
-- comment, and nothing else. Stop Straum first, and run it as whoever ran the plan:
--
--     straum plan --wal physical --undo FILE | psql -v ON_ERROR_STOP=1
DO {{quote}}
DECLARE
    reader name := {{literal .Role}};
    line   text;
    kept   text;
    change jsonb;
    target regclass;
    heir   record;
BEGIN
    SET LOCAL search_path = pg_catalog;
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = reader) THEN
        RETURN;
    END IF;

    FOR line IN SELECT string_to_table(shobj_description(oid, 'pg_authid'), E'\n') FROM pg_roles WHERE rolname = reader LOOP
        change := CASE WHEN line LIKE 'straum: {%' THEN substr(line, 9) END;
        IF change ->> 'database' IS DISTINCT FROM current_database() THEN
            kept := concat_ws(E'\n', kept, line);
            CONTINUE;
        END IF;
        -- A table is found by its OID if it was renamed, and by its name after a restore.
        target := coalesce(
            (SELECT oid FROM pg_class WHERE oid = (change ->> 'oid')::oid AND has_table_privilege(reader, oid, 'SELECT')),
            to_regclass(change ->> 'table')::oid);
        CONTINUE WHEN NOT change ? 'grant' OR change ? 'table' AND target IS NULL
            OR change ? 'schema' AND to_regnamespace(change ->> 'schema') IS NULL;
        change := change - 'database' || jsonb_build_object('role', reader);

        -- What one of Straum's publications needs is left for its undo.
        SELECT pubname, comment INTO heir
        FROM pg_publication p, obj_description(oid, 'pg_publication') AS comment
        WHERE (target IS NULL OR EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = target))
          AND strpos(comment, 'straum: ' || jsonb_build_object('role', reader)::text) > 0;
        IF FOUND THEN
            EXECUTE format('COMMENT ON PUBLICATION %I IS %L', heir.pubname, heir.comment || E'\nstraum: ' || change::text);
        ELSE
            {{- template "revoke"}}
        END IF;
    END LOOP;
    EXECUTE format('COMMENT ON ROLE %I IS %L', reader, kept);

    FOR heir IN
        SELECT rolname FROM pg_roles
        WHERE rolname = reader
          {{- template "drop"}}
END
{{quote}};
