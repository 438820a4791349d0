-- Describes every object of the extension: its definition, rights and comment.
SELECT extversion, extrelocatable, extconfig::regclass[], extcondition
FROM pg_extension WHERE extname = 'approx_rank';

SELECT pg_describe_object(d.classid, d.objid, 0), c.description,
    CASE WHEN p.prokind <> 'a' THEN pg_get_functiondef(p.oid) END,
    p.proacl, format_type(t.typbasetype, NULL), t.typacl,
    pg_get_viewdef(r.oid), r.relacl, r.reloptions,
    ARRAY(SELECT (attname, format_type(atttypid, atttypmod), attnotnull, attstorage, attacl)
        FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0 ORDER BY attnum),
    ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = r.oid ORDER BY 1),
    ARRAY(SELECT (pg_get_triggerdef(oid), tgenabled)::text FROM pg_trigger WHERE tgrelid = r.oid ORDER BY 1)
FROM pg_depend AS d
JOIN pg_extension AS e ON d.refclassid = e.tableoid AND d.refobjid = e.oid
LEFT JOIN pg_description AS c ON (c.classoid, c.objoid, c.objsubid) = (d.classid, d.objid, 0)
LEFT JOIN pg_proc AS p ON (p.tableoid, p.oid) = (d.classid, d.objid)
LEFT JOIN pg_class AS r ON (r.tableoid, r.oid) = (d.classid, d.objid)
LEFT JOIN pg_type AS t ON (t.tableoid, t.oid) = (d.classid, d.objid)
WHERE e.extname = 'approx_rank' AND d.deptype = 'e'
ORDER BY 1;
