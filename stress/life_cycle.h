/* The global roots that life-cycle operations share: the reference queue and one interned string. */
#ifndef STRESS_LIFE_CYCLE_H
#define STRESS_LIFE_CYCLE_H

#include "actor.h"

void create_life_cycle_roots(struct actor *main);
void clear_life_cycle_roots(struct actor *main);

#endif
