# The library's layers, lowest first.

foreach(layer IN ITEMS util platform telemetry options runtime toolkit debug)
    add_subdirectory(${layer})
endforeach()
