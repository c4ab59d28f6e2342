#include <tricolor/toolkit/cards.h>

/* The table is read eight cards at a time. A card's state has one bit for dirty and one for remembered. */
typedef uint64_t __attribute__((may_alias)) packed_states;
static constexpr unsigned CARDS_PER_LOAD = sizeof(packed_states);
static constexpr unsigned LOADS_PER_GROUP = TRI_BITS_PER_BITMAP_WORD / CARDS_PER_LOAD;
static constexpr uint64_t LOW_BIT_OF_EACH_BYTE = 0x0101'0101'0101'0101;
static_assert(TRI_CARD_DIRTY == 1 && TRI_CARD_REMEMBERED == 2,
              "TRI_CARD_DIRTY must be bit 0 and TRI_CARD_REMEMBERED bit 1");
static_assert((TRI_CARD_WORDS * TRI_WORD_BYTES) == 1 << TRI_CARD_SHIFT,
              "TRI_CARD_SHIFT must match TRI_CARD_WORDS");

bool tri_cards_init(struct tri_cards *cards, struct tri_heap *heap, struct tri_error *error) {
    const size_t group_count = tri_get_card_groups(tri_range(0, tri_heap_extent_words(heap))).end;
    cards->states = tri_heap_side_table(heap, group_count * TRI_BITS_PER_BITMAP_WORD, error);
    return cards->states;
}

void tri_cards_set_range(struct tri_cards cards, struct tri_range words, enum tri_card_state state) {
    const struct tri_range card_indexes = tri_cards_over(words);
    tri_fill_cards(cards.states + card_indexes.start, tri_range_words(card_indexes), state);
}

void tri_cards_clear_exclusive(struct tri_cards cards, struct tri_range words) {
    const struct tri_range card_indexes = tri_cards_over(words);
    memset(cards.states + card_indexes.start, TRI_CARD_CLEAN, tri_range_words(card_indexes));
}

/* Packs the lowest bit of each byte into one byte: the multiplication adds a shifted copy of each of those
 * bits into the top byte. */
static uint64_t gather_low_bits(packed_states entries) {
    return (entries & LOW_BIT_OF_EACH_BYTE) * UINT64_C(0x0102040810204080) >> (64 - CARDS_PER_LOAD);
}

/* The states of the 64 cards of a card group, with one bit per card. */
struct group_states {
    uint64_t dirty;
    uint64_t remembered;
};

/* C does not define mixed-size atomic accesses to one location, although the supported processors do. The
 * checked build, which models C, therefore loads single bytes. */
TRI_INLINE packed_states load_packed_states(const packed_states *entries) {
#ifdef TRI_CHECKED
    packed_states packed = 0;
    for (unsigned i = 0; i < CARDS_PER_LOAD; i++)
        packed |= (packed_states)__atomic_load_n((const uint8_t *)entries + i, __ATOMIC_RELAXED) << 8 * i;
    return packed;
#else
    return __atomic_load_n(entries, __ATOMIC_RELAXED);
#endif
}

TRI_INLINE struct group_states read_card_group(struct tri_cards cards, size_t group) {
    const packed_states *const entries = (const packed_states *)cards.states + group * LOADS_PER_GROUP;
    packed_states loaded[LOADS_PER_GROUP];
    packed_states combined = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < LOADS_PER_GROUP; i++)
        combined |= loaded[i] = load_packed_states(&entries[i]);
    struct group_states states = {0, 0};
    for (unsigned i = 0; combined && i < LOADS_PER_GROUP; i++) {
        states.dirty |= gather_low_bits(loaded[i]) << i * CARDS_PER_LOAD;
        states.remembered |= gather_low_bits(loaded[i] >> 1) << i * CARDS_PER_LOAD;
    }
    return states;
}

void tri_cards_drain_marked(struct tri_cards cards, struct tri_range card_groups, struct tri_bitmap marked,
                            struct tri_bitmap dirty) {
    for (size_t group = card_groups.start; group < card_groups.end; group++) {
        const struct group_states states = read_card_group(cards, group);
        if (!(states.dirty | states.remembered))
            continue;
        memset(cards.states + group * TRI_BITS_PER_BITMAP_WORD, TRI_CARD_CLEAN, TRI_BITS_PER_BITMAP_WORD);
        tri_bitmap_or_word(marked, group, states.dirty | states.remembered, false);
        if (dirty.words)
            tri_bitmap_or_word(dirty, group, states.dirty, false);
    }
}

void tri_cards_transition_dirty(struct tri_cards cards, struct tri_range card_groups,
                                enum tri_card_state state, struct tri_bitmap dirty) {
    for (size_t group = card_groups.start; group < card_groups.end; group++) {
        uint64_t found = read_card_group(cards, group).dirty;
        if (found)
            tri_bitmap_or_word(dirty, group, found, false);
        /* Each card is written separately, because a wider store could erase a mark that a mutator has just
         * made on an adjacent card. */
        while (found)
            __atomic_store_n(&cards.states[group * TRI_BITS_PER_BITMAP_WORD + tri_pop_bit(&found)],
                             (uint8_t)state, __ATOMIC_RELAXED);
    }
}

struct drain_job {
    struct tri_cards cards;
    struct tri_bitmap marked;
    struct tri_bitmap dirty;
};

static void drain_chunk(void *context, struct tri_range card_groups) {
    const struct drain_job *const job = context;
    tri_cards_drain_marked(job->cards, card_groups, job->marked, job->dirty);
}

void tri_cards_drain_marked_parallel(struct tri_gang *gang, unsigned worker_count, struct tri_cards cards,
                                     struct tri_range card_groups, struct tri_bitmap marked,
                                     struct tri_bitmap dirty) {
    tri_gang_run_range(gang, worker_count, card_groups, TRI_CARD_GROUPS_PER_CLAIM, drain_chunk,
                       &(struct drain_job){.cards = cards, .marked = marked, .dirty = dirty});
}

struct tri_card_walk tri_make_card_walk(struct tri_objects objects, struct tri_bitmap cards,
                                        struct tri_bitmap starts, struct tri_range words) {
    const struct tri_range card_indexes = tri_cards_over(words);
    return (struct tri_card_walk){.objects = objects,
                                  .cards = cards,
                                  .starts = starts,
                                  .next_card = card_indexes.start,
                                  .end_card = card_indexes.end,
                                  .first_word = words.start};
}

struct tri_card_walk tri_make_region_card_walk(struct tri_objects objects, struct tri_bitmap cards,
                                               struct tri_bitmap starts, struct tri_range words,
                                               const size_t *min_object_starts, unsigned region_shift) {
    struct tri_card_walk walk = tri_make_card_walk(objects, cards, starts, words);
    walk.min_object_starts = min_object_starts;
    walk.region_shift = region_shift;
    return walk;
}

/* Stores in `reader` up to TRI_CARDS_PER_CLAIM set cards, starting at `card`, and returns the card at which
 * the next claim starts. A concurrent claim by another worker discards the result, so it is kept cheap: each
 * bitmap word is read once. */
static size_t list_cards(const struct tri_card_walk *walk, struct tri_card_reader *reader, size_t card) {
    size_t count = 0;
    for (; card < walk->end_card;
         card = tri_round_down(card, TRI_BITS_PER_BITMAP_WORD) + TRI_BITS_PER_BITMAP_WORD)
        for (uint64_t bits = tri_bitmap_cell(walk->cards, card / TRI_BITS_PER_BITMAP_WORD) >>
                             card % TRI_BITS_PER_BITMAP_WORD;
             bits;) {
            const size_t found = card + tri_pop_bit(&bits);
            if (count == TRI_CARDS_PER_CLAIM || found >= walk->end_card) {
                reader->count = count;
                return tri_min(found, walk->end_card);
            }
            reader->cards[count++] = found;
        }
    reader->count = count;
    return walk->end_card;
}

bool tri_card_walk_claim(struct tri_card_walk *walk, struct tri_card_reader *reader) {
    size_t first = __atomic_load_n(&walk->next_card, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&walk->next_card, &first, list_cards(walk, reader, first), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    for (size_t i = 0; i < reader->count; i++) {
        __builtin_prefetch(&walk->starts.words[reader->cards[i]]);
        for (size_t word = 0; word < TRI_CARD_WORDS; word += TRI_CACHE_LINE_BYTES / TRI_WORD_BYTES)
            __builtin_prefetch(walk->objects.base + reader->cards[i] * TRI_CARD_WORDS + word);
    }
    return reader->count;
}

void tri_card_reader_seek(const struct tri_card_walk *walk, struct tri_card_reader *reader, size_t word) {
    const size_t min_start =
        walk->min_object_starts
            ? __atomic_load_n(&walk->min_object_starts[word >> walk->region_shift], __ATOMIC_RELAXED)
            : walk->first_word;
    if (reader->last_start < min_start)
        reader->last_start = 0;
    const size_t search_start = tri_max(reader->searched_end, min_start);
    const size_t found =
        search_start < word ? tri_bitmap_find_last(walk->starts, tri_range(search_start, word)) : word;
    if (found < word)
        reader->last_start = found;
}
