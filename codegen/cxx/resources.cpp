// The files of DEPLOY RESOURCE, which the job holds as constants.
#include <stdexcept>

#include "stdlib/core/operator_call.h"

std::string_view usql::resource(std::string_view name) {
  for (const Resource* each = usql_resources(); each->name != nullptr; ++each) {
    if (name == each->name) return {each->data, each->size};
  }
  throw std::out_of_range("no DEPLOY RESOURCE names a file '" + std::string(name) + "'");
}
