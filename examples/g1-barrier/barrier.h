/* G1's SATB barrier, with an unconditional card mark. G1's post-barrier filters out null references,
 * references within one region, and cards that are already dirty. */
#define TRI_BARRIER_NAME "unfiltered-barrier"
#define TRI_BEFORE_STORE(m, slot) tri_satb_keep_old_value(m, slot)
#define TRI_AFTER_STORE(m, object, slot, value) tri_card_mark(m, slot)
#define TRI_AFTER_WEAK_LOAD(m, value) tri_satb_keep(m, value)
