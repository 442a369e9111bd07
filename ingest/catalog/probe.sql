-- What one snapshot shows of the followed tables. Any DDL on them gives one of
-- these rows a new xmin, adds one or removes one. The parameters are their
-- relations, those that can have children, the tables themselves, their schemas,
-- their enums, the unpublished leaves, and the publication's name.
SELECT now(), pg_current_snapshot()::text,
       (pg_current_wal_insert_lsn() - '0/0')::bigint, (pg_current_wal_flush_lsn() - '0/0')::bigint,
       ARRAY(          SELECT xmin FROM pg_class WHERE oid = ANY ($1::oid[])
             UNION ALL SELECT xmin FROM pg_publication_rel WHERE prrelid = ANY ($1::oid[])
             UNION ALL SELECT xmin FROM pg_inherits WHERE inhparent = ANY ($2::oid[])
             UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid = ANY ($3::oid[]) AND attnum > 0
             UNION ALL SELECT xmin FROM pg_namespace WHERE oid = ANY ($4::oid[])
             UNION ALL SELECT xmin FROM pg_enum WHERE enumtypid = ANY ($5::oid[])
             UNION ALL SELECT xmin FROM pg_db_role_setting
             UNION ALL SELECT xmin FROM pg_publication
             UNION ALL SELECT xmin FROM pg_publication_namespace),
       ARRAY(SELECT leaf FROM unnest($6::oid[]) AS leaf WHERE pg_relation_size(leaf) > 0),
       -- Whether a transaction that the snapshot does not see has changed the publication.
       -- The age of an ID places it among the 64-bit ones that pg_xact_status takes.
       EXISTS (SELECT FROM pg_publication p
               JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = ANY ($1::oid[]),
                    pg_snapshot_xmin(pg_current_snapshot()) AS oldest,
                    LATERAL (VALUES (p.xmax), (r.xmax)) AS changer(id)
               WHERE p.pubname = $7::name AND CASE WHEN age(id) <= age(oldest::xid) THEN
                   pg_xact_status((oldest::text::numeric + age(oldest::xid) - age(id))::text::xid8) <> 'aborted' END),
       clock_timestamp()
