(SELECT min(CASE
    WHEN holder.lists_columns THEN format(
        'publication %I lists its columns; take the column list out of that publication', holder.pubname)
    WHEN g.attgenerated = 'v' THEN format(
        'its column %I is a virtual generated column; drop it, or make it STORED', g.attname)
    WHEN g.attgenerated = 's' AND to_jsonb(holder) ->> 'pubgencols' = 'n' THEN format(
        'publication %1$I leaves out its generated column %2$I; run: ALTER PUBLICATION %1$I SET (publish_generated_columns = stored);',
        holder.pubname, g.attname)
    END)
FROM ({holders}) AS holder
LEFT JOIN pg_attribute g ON g.attrelid = c.oid AND g.attgenerated <> '' AND NOT g.attisdropped
WHERE holder.pubupdate OR holder.pubdelete)
