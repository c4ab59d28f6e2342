/* The SATB barrier is active during marking. A store also dirties its card while young cycles are enabled. */
#define TRI_BARRIER_NAME "snapshot-cards"
#define TRI_BEFORE_STORE(m, slot) tri_satb_keep_old_value(m, slot)
#define TRI_AFTER_STORE(m, object, slot, value) ((m)->cards ? tri_card_mark(m, slot) : (void)0)
#define TRI_AFTER_WEAK_LOAD(m, value) tri_satb_keep(m, value)
