/* The post-write barrier dirties the card of the slot. A scavenge uses dirty cards to find the references
 * from old to young, and the concurrent marker uses them to find the slots that it must rescan (incremental
 * update). */
#define TRI_BARRIER_NAME "cards"
#define TRI_AFTER_STORE(m, object, slot, value) tri_card_mark(m, slot)
