-- What one snapshot shows of the followed tables. Any DDL on them gives one of
-- these rows a new xmin, adds one or removes one. The parameters are their
-- relations, those that can have children, the tables themselves, their schemas,
-- their enums, and the unpublished leaves.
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
       clock_timestamp()
