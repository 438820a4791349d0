/*-------------------------------------------------------------------------
 *
 * publication.h
 *	  Not publishing where a publication would send the images unasked.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PUBLICATION_H
#define APPROX_RANK_PUBLICATION_H

extern bool publication_includes(Oid relid);
extern const char *publication_obstacle(void);
extern const char *publication_note(void);

#endif
