/* The post-write barrier dirties the card of the slot, so that a scavenge finds the references from old to
 * young. */
#define TRI_BARRIER_NAME "cards"
#define TRI_AFTER_STORE(m, object, slot, value) tri_card_mark(m, slot)
