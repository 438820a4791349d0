-- What each role may do with the objects whose rights game.sql changed.
SELECT rolname, signature, has_function_privilege(oid, signature, 'EXECUTE')
FROM pg_roles, unnest(ARRAY[
    'approx_rank_page(text, bigint, bigint, anycompatible)',
    'approx_rank_place(text, anyelement, anycompatible)',
    'approx_rank_place(text, text, anycompatible)']) AS signature
WHERE rolname IN ('organizer', 'player') ORDER BY 1, 2;
