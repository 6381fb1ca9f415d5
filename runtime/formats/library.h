// Every header that declares a format. The build reads this one after stdlib/library.h.
#pragma once

#include "runtime/abi/formats.h"
