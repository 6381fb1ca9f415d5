// `usqlc catalog`. Each returns the exit status.
#pragma once

#include "tools/usqlc/options.h"

namespace usql {

int list_catalog(const Options& options);
int show_catalog_object(const Options& options);

}  // namespace usql
