/* The SATB barrier runs before each store. After it, a store that creates a cross-region reference dirties
 * the slot's card. Neither barrier has a fence; refine.c explains why. */
#define TRI_BARRIER_NAME "snapshot-regions"
#define TRI_BEFORE_STORE(m, slot) tri_satb_keep_old_value(m, slot)
#define TRI_AFTER_STORE(m, object, slot, value) tri_card_mark_filtered(m, object, slot, value)
#define TRI_AFTER_WEAK_LOAD(m, value) tri_satb_keep(m, value)
