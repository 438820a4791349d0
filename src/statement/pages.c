/*-------------------------------------------------------------------------
 *
 * pages.c
 *	  Entries by id and by place: from the list, or else from the table.
 *
 * Memory has no map from ids to scores.  A short list is searched; otherwise the
 * table's index on the id gives the entry, under the board's own snapshot.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "statement/lookup.h"
#include "statement/pages.h"

/* How many entries are read from a list at once, in a search by id */
#define SEARCH_STEP 256

static void
refuse_below_list(const Ranking *ranking)
{
	const ResolvedMetric *resolved = &ranking->metric->resolved;

	if (resolved->metric == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("metric \"%s\" is a clone, and that is not in its top list", resolved->name),
				errhint("Ask a server that has the table."));
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("metric \"%s\" counts other servers' entries, and has places only in its top list",
			   resolved->name),
		errhint("Use approx_rank_of(), or track with a larger top_size."));
}

/* Raise an error for a ranking that has to ask its shards, which would pass for an empty one. */
static inline void
require_boards(const Ranking *ranking)
{
	if (unlikely(ranking->asks))
		elog(ERROR, "metric \"%s\" must be read from its shards", ranking->metric->resolved.name);
}

/*
 * Lock a ranking's tables, for rows with one id if that is given, and pair them
 * with its snapshot and its board.  There are none if the board must do alone.
 */
static PlaceSource
open_source(Ranking *ranking, const BoardId *id)
{
	const TableSet *tables = ranking_lock_tables(ranking, id);

	return (PlaceSource){.tables = tables,
						 .label = ranking->label,
						 .snapshot = ranking->viewpoint->snapshot,
						 .board = ranking->own != NULL ? ranking->own->board : NULL};
}

static bool
is_indexed_by_id(const TableSet *tables)
{
	ListCell *cell;

	foreach(cell, tables->leaves)
		if (!OidIsValid(((const Table *) lfirst(cell))->indexes.by_id.oid))
			return false;
	return true;
}

/* Return the place, from 0, of an id's first entry in a board's list, or -1. */
static int64
search_list(const Shape *shape, const Board *board, BoardId id)
{
	IdBuffer buffer;
	BoardId search = order_search_id(shape, id, &buffer);
	BoardEntry entries[SEARCH_STEP];

	for (int64 first = 0; first < board_listed(board); first += SEARCH_STEP)
	{
		int count = (int) Min(SEARCH_STEP, board_listed(board) - first);

		CHECK_FOR_INTERRUPTS();
		board_list_read(board, first, count, entries);
		for (int i = 0; i < count; i++)
			if (entry_has_id(shape, &entries[i], search))
				return first + i;
	}
	return -1;
}

/* Find an id's best entry in the table's own rows: in a board's list if that spares a scan. */
static bool
find_in_source(const Shape *shape, const PlaceSource *source, BoardId id, BoardEntry *entry)
{
	if (source->board != NULL && (source->tables == NULL || !is_indexed_by_id(source->tables)))
	{
		int64 place = search_list(shape, source->board, id);

		if (place >= 0)
			*entry = board_listed_entry(source->board, place);
		if (place >= 0 || lists_all(source->board))
			return place >= 0;
	}
	return search_by_id(source->tables, source->label, id, source->snapshot, entry);
}

/* Find an id's best entry, for its rank.  Of other servers' entries only the listed are known. */
bool
pages_find_entry(Ranking *ranking, BoardId id, BoardEntry *entry)
{
	const ResolvedMetric *resolved = &ranking->metric->resolved;
	bool all_searched = true;
	bool found = false;
	bool in_table;
	BoardEntry own;

	require_boards(ranking);
	for (int i = 0; i < ranking->nboards; i++)
	{
		const Board *board = ranking->boards[i]->board;
		bool searched = i < resolved->nsources || (lists_all(board) && !board_has_tree(board));
		int64 place = searched ? search_list(ranking->shape, board, id) : -1;

		all_searched = all_searched && searched && lists_all(board);
		if (place < 0)
			continue;
		own = board_listed_entry(board, place);
		if (!found || board_entry_compare(&own, entry) < 0)
			*entry = entry_detach(ranking->shape, &own, id);
		found = true;
	}
	if (all_searched || (found && (resolved->standby || resolved->metric == NULL)))
		return found;
	if (resolved->metric == NULL)
		refuse_below_list(ranking);

	if (!lookup_repeated(ranking, id, &in_table, &own))
	{
		PlaceSource source = open_source(ranking, &id);

		in_table = find_in_source(ranking->shape, &source, id, &own);
	}
	if (!in_table)
		return found;
	if (!found || board_entry_compare(&own, entry) < 0)
		*entry = own;
	return true;
}

/* Read the places in [first, end) from a list, or return false if it does not reach them. */
static bool
window_from_list(const Board *board, int64 first, int64 end, Window *window)
{
	end = Min(end, board_entries(board));
	if (first < end && end > board_listed(board))
		return false;
	*window = (Window){.count = Max(end - first, 0), .before = first};
	if (window->count == 0)
		return true;
	window->entries = palloc(window->count * sizeof(BoardEntry));
	board_list_read(board, first, (int) window->count, window->entries);
	window->better = first > 0 ? board_ahead_of(board, &window->entries[0]) : 0;
	return true;
}

/* The same from the merged list of several sources, cut short where that ends. */
static Window
window_from_merged(const Ranking *ranking, BoardEntry *entries, int64 count, int64 first, int64 end)
{
	Window window = {entries + Min(first, count), Max(Min(end, count) - first, 0), first};

	if (window.count > 0)
		window.better = ranking_bounds(ranking, (SearchKey){entries[first].key, false}).least;
	return window;
}

/*
 * Return the board whose list serves a call, or NULL.  Places must agree with the
 * table, which neither a stale board nor a standby's image does.
 */
static const Board *
listing_board(const Ranking *ranking, bool counted)
{
	const LocalBoard *local = counted ? ranking->own : ranking->boards[0];

	Assert(ranking->nboards == 1);
	return local != NULL ? local->board : NULL;
}

/* Return up to "count" entries after the first so many.  "counted" is as in a Span. */
Window
pages_at(Ranking *ranking, int64 before, int count, bool counted)
{
	const Board *board;
	Window window = {0};
	PlaceSource source;

	require_boards(ranking);
	if (ranking->nboards == 0 || count == 0 || before >= BOARD_MAX_ENTRIES * ranking->nboards)
		return window;
	if (has_other_sources(ranking))
	{
		int64 listed;
		BoardEntry *entries = ranking_merged_list(ranking, before + count, &listed);

		if (before < ranking->entries && listed < Min(before + count, ranking->entries))
			refuse_below_list(ranking);
		return window_from_merged(ranking, entries, listed, before, before + count);
	}

	/* A standby's table may have entries past the end of its image. */
	board = listing_board(ranking, counted);
	if (board != NULL &&
		(!ranking->metric->resolved.standby || before < ranking->entries || lists_all(board)) &&
		window_from_list(board, before, before + count, &window))
		return window;
	source = open_source(ranking, NULL);
	Assert(shape_ranks_by_score(ranking->shape));
	return places_page(&source, before, count);
}

/* Work out the places, from 0, that a span covers around one of so many entries. */
void
pages_span_places(Span span, int64 place, int64 entries, int64 *first, int64 *end)
{
	*first = place - span.before;
	*end = place + span.after + 1;
	if (span.fills)
	{
		*first = Max(Min(*first, entries - span.before - span.after - 1), 0);
		*end = *first + span.before + span.after + 1;
	}
	*first = Max(*first, 0);
	*end = Min(*end, entries);
}

static bool
window_around_place(const Board *board, int64 place, Span span, Window *window)
{
	int64 first;
	int64 end;

	pages_span_places(span, place, board_entries(board), &first, &end);
	return window_from_list(board, first, end, window);
}

/* Look for an id among several sources.  Return false if this server's table is to answer. */
static bool
around_in_merged(Ranking *ranking, BoardId id, Span span, Window *window)
{
	int64 listed;
	BoardEntry *entries = ranking_merged_list(ranking, PG_INT64_MAX, &listed);
	IdBuffer buffer;
	BoardId search = order_search_id(ranking->shape, id, &buffer);

	for (int64 place = 0; place < listed; place++)
		if (entry_has_id(ranking->shape, &entries[place], search))
		{
			int64 first;
			int64 end;

			pages_span_places(span, place, ranking->entries, &first, &end);
			if (span.counted && end > listed)
				refuse_below_list(ranking);
			*window = window_from_merged(ranking, entries, listed, first, end);
			return true;
		}
	if (listed < ranking->entries && (span.counted || ranking->metric->resolved.metric == NULL))
		refuse_below_list(ranking);
	return listed == ranking->entries;
}

/*
 * Read a span from the table.  Either side may have to fill it alone, so both read
 * that many.  Even a window of one entry looks back, to find where its tie begins.
 */
static Window
around_in_table(const PlaceSource *source, const BoardEntry *entry, Span span)
{
	int extra_before = span.fills ? Max(span.after, 1) : 0;
	int extra_after = span.fills ? span.before : 0;
	int64 centre;
	int64 first;
	int64 end;
	Window window = places_around(source, entry, span.before + extra_before,
								  span.after + extra_after, span.counted, &centre);

	pages_span_places(span, centre, window.count, &first, &end);
	window.count = end;
	window_advance(&window, first);
	return window;
}

/*
 * Open the source for a span that is not all in a list.  If its places are not
 * counted, it is read as a sub-select would be, so that under SERIALIZABLE it counts
 * as a read.  The board then only tells the search which ties are big.
 */
static PlaceSource
open_for_span(Ranking *ranking, const BoardId *id, Span span)
{
	PlaceSource source = open_source(ranking, id);

	if (!span.counted && !ranking->shape->spec.exact && source.tables != NULL)
	{
		source.snapshot = IsolationUsesXactSnapshot() ? GetActiveSnapshot() : source.snapshot;
		source.board = has_other_sources(ranking) ? NULL : listing_board(ranking, false);
	}
	return source;
}

/* Get an id's best entry and those around it, or return false if it has none. */
bool
pages_around(Ranking *ranking, BoardId id, Span span, Window *window)
{
	const Board *board = NULL;
	const Viewpoint *viewpoint;
	PlaceSource whole = {0};
	PlaceSource source;
	BoardEntry entry;
	bool listed = false;
	int64 place;

	require_boards(ranking);
	*window = (Window){0};
	if (ranking->nboards == 0)
		return false;
	if (!has_other_sources(ranking))
		board = listing_board(ranking, span.counted);
	else if (around_in_merged(ranking, id, span, window))
		return window->count > 0;
	if (board != NULL && !board_has_tree(board))
	{
		place = search_list(ranking->shape, board, id);
		if (place < 0 ? lists_all(board) : window_around_place(board, place, span, window))
			return place >= 0;
	}

	/* Lock all tables first, so that the entry and its neighbours are of one viewpoint. */
	if (ranking->own == NULL || !lists_all(ranking->own->board))
		whole = open_for_span(ranking, NULL, span);
	viewpoint = ranking->viewpoint;
	source = open_for_span(ranking, &id, span);

	/* If the ranking has moved on, "whole" has the old snapshot, and perhaps a freed board. */
	if (ranking->viewpoint != viewpoint)
		return pages_around(ranking, id, span, window);
	if (!find_in_source(ranking->shape, &source, id, &entry))
		return false;
	place = source.board != NULL ? board_list_before(source.board, &entry, &listed) : 0;
	if (listed && window_around_place(source.board, place, span, window))
		return true;
	if (whole.tables == NULL)
		whole = open_for_span(ranking, NULL, span);
	*window = whole.tables != NULL ? around_in_table(&whole, &entry, span) : (Window){0};

	/* A search of the table knows only ranks that go by the score. */
	if (window->count > 0 && !shape_ranks_by_score(ranking->shape))
		window->better = ranking_rank_of(ranking, &window->entries[0]) - 1;
	return window->count > 0;
}

/*
 * Return up to so many entries before one that need not be on the board, and from it on;
 * at least one of the latter is asked for.  The window's rank needs one of the former.
 */
Window
pages_beside(Ranking *ranking, const BoardEntry *entry, int before, int after)
{
	const Board *board = listing_board(ranking, true);
	bool listed;
	int64 place = board != NULL ? board_list_before(board, entry, &listed) : 0;
	PlaceSource source;
	Window window;

	after = Max(after, 1);
	if (board != NULL && (place < board_listed(board) || lists_all(board)) &&
		window_from_list(board, Max(place - before, 0), place + after, &window))
		return window;
	source = open_source(ranking, NULL);
	return places_around(&source, entry, before, after - 1, true, &place);
}
