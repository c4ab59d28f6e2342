project(broken LANGUAGES C)

foreach(name IN ITEMS hookless barrierless forgetful crashing hanging)
    tricolor_add_collector(${name} SOURCES broken.c)
endforeach()
tricolor_add_scenarios(SOURCES instrumentation.c)
