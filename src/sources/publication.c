/*-------------------------------------------------------------------------
 *
 * publication.c
 *	  Not publishing where a publication would send the images unasked.
 *
 * A publication FOR ALL TABLES or FOR TABLES IN SCHEMA takes in approx_rank_images
 * as soon as the extension is created.  Its first row then stops every subscriber
 * that lacks the table.  So approx_rank.publish = auto does not write that row.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_publication.h"
#include "utils/lsyscache.h"

#include "shared/settings.h"
#include "sources/publication.h"
#include "sources/store.h"
#include "util/compat.h"

/* Return the OIDs of the publications that take in a table whether or not they name it. */
static List *
wide_publications(Oid relid)
{
	return list_concat(GetAllTablesPublications(),
					   compat_schema_publications(get_rel_namespace(relid)));
}

/* Return true if any publication has the table, by name or otherwise. */
bool
publication_includes(Oid relid)
{
	return GetRelationPublications(relid) != NIL || wide_publications(relid) != NIL;
}

/* Return the name of a publication that covers the table without naming it, or NULL. */
static const char *
covering_publication(Oid relid)
{
	List *covering = wide_publications(relid);
	ListCell *cell;

	foreach(cell, covering)
	{
		const char *name = get_publication_name(lfirst_oid(cell), true);

		if (name != NULL && !list_member_oid(GetRelationPublications(relid), lfirst_oid(cell)))
			return name;
	}
	return NULL;
}

/*
 * Return why "auto" does not start publishing in this database and what to do
 * about it, or NULL if nothing is in the way.  This reads only the database, so
 * a standby can tell it of its primary.
 */
const char *
publication_obstacle(void)
{
	Oid images = store_table(STORE_IMAGES);
	const char *name = OidIsValid(images) ? covering_publication(images) : NULL;

	if (name == NULL || store_has_own_rows())
		return NULL;
	return psprintf(
		"Publication \"%s\" covers approx_rank_images without naming it, and a subscriber that "
		"lacks that table would stop, so approx_rank.publish = auto does not write to it.  "
		"Make the publication list its tables, or create the extension on every subscriber and "
		"set approx_rank.publish = on.",
		name);
}

/* The same, but NULL unless this server's setting is "auto". */
const char *
publication_note(void)
{
	return setting_publish == PUBLISH_AUTO ? publication_obstacle() : NULL;
}
