cmake_minimum_required(VERSION 4.4)
project(g1-barrier LANGUAGES C)

find_package(Tricolor 0.1 REQUIRED)

tricolor_add_collector(unfiltered SOURCES unfiltered.c BARRIER barrier.h)
tricolor_add_collector(periodic SOURCES periodic.c)
tricolor_add_workload(shuffle SOURCES shuffle.c)
tricolor_add_scenarios(SOURCES shared_card.c)
