cmake_minimum_required(VERSION 4.4)
project(tutorial LANGUAGES C)

find_package(Tricolor 0.1 REQUIRED)

tricolor_add_collector(stopped SOURCES stopped.c BARRIER no_barrier.h)
tricolor_add_collector(sweeping SOURCES sweeping.c BARRIER no_barrier.h)
tricolor_add_collector(hasty SOURCES hasty.c BARRIER hasty_barrier.h)
tricolor_add_collector(snapshot SOURCES snapshot.c BARRIER barrier.h)
