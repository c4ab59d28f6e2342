/* The SATB barrier supports marking. Slots are coloured, so that a load can detect and heal a stale one. */
#define TRI_BARRIER_NAME "snapshot-colours"
#define TRI_HAS_COLOURS(m) true
#define TRI_BEFORE_STORE(m, slot) tri_satb_keep_old_value(m, slot)
#define TRI_AFTER_WEAK_LOAD(m, value) tri_satb_keep(m, value)
