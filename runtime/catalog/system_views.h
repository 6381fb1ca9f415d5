// The views of the schema `usql`.
#pragma once

#include <span>
#include <string>

namespace usql::catalog {

struct SystemView {
  std::string_view name;
  std::string columns;  // As a script declares them.
  std::string sql;      // Over the catalog's own tables; ?1 is the database's name.
};

std::span<const SystemView> system_views();
// Null if there is none.
const SystemView* find_system_view(std::string_view name);

}  // namespace usql::catalog
