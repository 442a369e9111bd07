SELECT p.*, r.prattrs IS NOT NULL AS lists_columns
FROM pg_publication p
CROSS JOIN (SELECT c.oid UNION SELECT relid FROM pg_partition_ancestors(c.oid)) AS above(oid)
LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = above.oid
WHERE p.puballtables OR r.oid IS NOT NULL OR p.oid IN (
    SELECT s.pnpubid FROM pg_publication_namespace s JOIN pg_class a ON a.relnamespace = s.pnnspid WHERE a.oid = above.oid)
