-- Reverts what `straum plan` noted in the publication's comment, and nothing else.
-- Stop Straum first, and run it as whoever ran the plan:
--
--     straum plan --undo FILE | psql -v ON_ERROR_STOP=1
DO {{quote}}
DECLARE
    publication name := {{literal .Publication}};
    own     oid := (SELECT oid FROM pg_publication WHERE pubname = publication);
    lines   text[] := string_to_array(obj_description(own, 'pg_publication'), E'\n');
    changes jsonb[];
    change  jsonb;
    target  regclass;
    holders oid[];
    heir    record;
    deadline timestamptz;
BEGIN
    SET LOCAL lock_timeout = '2s';
    SET LOCAL search_path = pg_catalog;

    -- A table is found by its OID if it was renamed, and by its name after a restore.
    changes := ARRAY(
        SELECT noted || jsonb_build_object('oid', coalesce(
            (SELECT prrelid FROM pg_publication_rel WHERE prpubid = own AND prrelid = (noted ->> 'oid')::oid),
            to_regclass(noted ->> 'table')::oid))
        FROM (SELECT substr(line, 9)::jsonb AS noted FROM unnest(lines) AS line WHERE line LIKE 'straum: {%') AS made
        ORDER BY noted ? 'grant'); -- A REVOKE before a table's lock can deadlock with autovacuum.

    -- This lock stops no writer, and waiting for it makes autovacuum give way.
    FOR target IN SELECT c.oid FROM unnest(changes) AS noted JOIN pg_class c ON c.oid = (noted ->> 'oid')::oid WHERE noted ? 'identity' LOOP
        EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', target);
    END LOOP;

    -- The tables leave the publication first: UPDATE fails on a published table
    -- that has no replica identity.
    IF EXISTS (SELECT FROM unnest(changes) AS noted WHERE noted ? 'created') AND NOT EXISTS (
        SELECT prrelid FROM pg_publication_rel WHERE prpubid = own
        EXCEPT SELECT (noted ->> 'oid')::oid FROM unnest(changes) AS noted WHERE noted ? 'published'
    ) THEN
        EXECUTE format('DROP PUBLICATION %I', publication);
    ELSIF changes <> '{}' THEN
        FOR target IN
            SELECT prrelid FROM pg_publication_rel WHERE prpubid = own
            INTERSECT SELECT (noted ->> 'oid')::oid FROM unnest(changes) AS noted WHERE noted ? 'published'
        LOOP
            EXECUTE format('ALTER PUBLICATION %I DROP TABLE ONLY %s', publication, target);
        END LOOP;
        EXECUTE format('COMMENT ON PUBLICATION %I IS %L', publication,
            (SELECT string_agg(line, E'\n') FROM unnest(lines) AS line WHERE line NOT LIKE 'straum: {%'));
        RAISE NOTICE 'publication % stays: it, or a table in it, was not added by straum plan', publication;
    END IF;

    FOREACH change IN ARRAY changes LOOP
        target := (change ->> 'oid')::oid;
        CONTINUE WHEN NOT change ?| '{grant, identity}' OR change ? 'table' AND target IS NULL
            OR change ? 'role' AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname = change ->> 'role')
            OR change ? 'schema' AND to_regnamespace(change ->> 'schema') IS NULL;
        holders := ARRAY(
            SELECT holder.oid FROM pg_class c, LATERAL (
                {{holders 16}}
            ) AS holder WHERE c.oid = target);

        -- What another of Straum's publications still needs is left for its undo.
        SELECT pubname, comment INTO heir
        FROM pg_publication, obj_description(oid, 'pg_publication') AS comment
        WHERE (target IS NULL OR oid = ANY (holders))
          AND strpos(comment, 'straum: {"role": ' || coalesce((change -> 'role')::text, '')) > 0;
        IF FOUND THEN
            EXECUTE format('COMMENT ON PUBLICATION %I IS %L', heir.pubname, heir.comment || E'\nstraum: ' || change::text);
        ELSIF change ? 'grant' THEN
            {{- template "revoke"}}
        ELSIF holders <> '{}' THEN
            RAISE NOTICE '% keeps REPLICA IDENTITY FULL: another publication holds it', target;
        ELSIF (SELECT relreplident FROM pg_class WHERE oid = target) = 'f' THEN
            {{- template "hurry"}}
            EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY %s', target, coalesce(
                (SELECT format('USING INDEX %I', relname) FROM pg_class WHERE oid = to_regclass(change ->> 'index')),
                CASE change ->> 'identity' WHEN 'n' THEN 'NOTHING' ELSE 'DEFAULT' END));
        END IF;
    END LOOP;

    FOR heir IN
        SELECT rolname FROM pg_roles
        WHERE rolname IN (SELECT noted ->> 'role' FROM unnest(changes) AS noted)
          {{- template "drop"}}
END
{{quote}};
