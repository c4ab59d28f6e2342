/* The coalescing barrier: the first store to a slot after each pause logs the slot's old value. */
#define TRI_BARRIER_NAME "coalescing"
#define TRI_BEFORE_STORE(m, slot) tri_log_slot(m, slot)
