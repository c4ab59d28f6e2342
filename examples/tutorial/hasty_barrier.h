/* First attempt: it assumes that only overwriting a reference can hide an object from the marker. */
#define TRI_BARRIER_NAME "hasty-barrier"
#define TRI_BEFORE_STORE(m, slot) tri_satb_keep_old_value(m, slot)
