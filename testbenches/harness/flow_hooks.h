// The model lives in flow's own process, so it may neither end it nor write to its standard output.
#pragma once
#include <cstdio>

#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_PRINTF(...) std::fprintf(stderr, __VA_ARGS__)
