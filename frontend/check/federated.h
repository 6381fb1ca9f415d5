// Data sources, external tables, and queries of other databases.
#pragma once

#include "frontend/check/definitions.h"

namespace usql::check {

inline constexpr std::string_view kExternalTable = "external table";

class Federation {
 public:
  explicit Federation(Context& context) : context_(context) {}

  void run(const ast::DefineConnection& node, const ast::Statement& statement);
  void run(const ast::CreateExternalTable& node, const ast::Statement& statement);
  Rowset read(const ast::External& node, Span span);
  Rowset read(const catalog::Object& external_table, Span span);

 private:
  Context& context_;
};

}  // namespace usql::check
