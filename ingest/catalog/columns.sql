-- The columns of table $1, each with the type beneath its domains, and its locale.
-- $2 holds for the physical WAL, which has the stored generated columns in any version.
WITH RECURSIVE layer AS (
    SELECT attnum, atttypid AS type, atttypmod AS modifier
    FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT layer.attnum, t.typbasetype, t.typtypmod
    FROM layer JOIN pg_type t ON t.oid = layer.type AND t.typtype = 'd'
)
SELECT a.attname, a.attnum, a.atttypid, a.atttypmod, a.attcollation, a.attgenerated::text,
       a.attgenerated = '' OR a.attgenerated = 's' AND ($2 OR current_setting('server_version_num')::int >= 180000),
       EXISTS (SELECT FROM pg_constraint k
               WHERE k.conrelid = $1 AND k.contype = 'p' AND NOT k.condeferrable AND a.attnum = ANY (k.conkey)),
       t.oid, layer.modifier, t.typtype::text,
       CASE t.typtype WHEN 'e' THEN t.typname::text ELSE format_type(t.oid, NULL) END,
       EXISTS (SELECT FROM pg_cast c JOIN pg_proc p ON p.oid = t.typsend AND p.prosrc = 'textsend'
               WHERE c.castsource = t.oid AND c.casttarget = 'pg_catalog.text'::regtype AND c.castmethod = 'b'),
       ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
       ARRAY(SELECT concat(oid, '/', xmin) FROM pg_enum WHERE enumtypid = t.oid),
       ARRAY(SELECT oid FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
       coalesce(l.collname, ''), coalesce(l.collprovider::text, ''), coalesce(l.collcollate, ''),
       coalesce(to_jsonb(l) ->> 'colllocale', to_jsonb(l) ->> 'colliculocale', l.collctype, ''), l.collisdeterministic IS FALSE
FROM layer
JOIN pg_type t ON t.oid = layer.type AND t.typtype <> 'd'
JOIN pg_attribute a ON a.attrelid = $1 AND a.attnum = layer.attnum
LEFT JOIN pg_collation l ON l.oid = a.attcollation
ORDER BY a.attnum
