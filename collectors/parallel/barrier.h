/* A card mark remembers old-to-young edges. */
#define TRI_BARRIER_NAME "cards"
#define TRI_AFTER_STORE(m, object, slot, value) tri_card_mark(m, slot)
