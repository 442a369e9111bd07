-- The files and the tuple layout of the relations $1. The value that older rows lack
-- is an array of one, whose binary form has 24 bytes before the element's.
SELECT c.oid, d.oid, coalesce(nullif(c.reltablespace, 0), d.dattablespace), c.relfilenode,
       coalesce(nullif(toast.reltablespace, 0), d.dattablespace), coalesce(toast.relfilenode, 0),
       coalesce((SELECT amname FROM pg_am WHERE oid = c.relam), ''), attributes.*
FROM pg_class c
JOIN pg_database d ON d.datname = current_database()
LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid
CROSS JOIN LATERAL (
    SELECT array_agg(attname ORDER BY attnum), array_agg(attlen ORDER BY attnum),
           array_agg(1 << (strpos('csid', attalign::text) - 1) ORDER BY attnum),
           array_agg(CASE WHEN NOT atthasmissing THEN NULL
                          WHEN t.typsend::oid <> 0 AND strpos('BDENSTU', t.typcategory::text) > 0
                          THEN substring(array_send(attmissingval) FROM 25)
                          ELSE '' END ORDER BY attnum)
    FROM pg_attribute LEFT JOIN pg_type t ON t.oid = atttypid
    WHERE attrelid = c.oid AND attnum > 0
) AS attributes
WHERE c.oid = ANY ($1::oid[])
