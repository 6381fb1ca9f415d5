#include "frontend/check/federated.h"

namespace usql::check {

void Federation::run(const ast::DefineConnection&, const ast::Statement& statement) {
  context_.report(statement.span, kNotSupported, std::get<ast::Catalog>(statement.node).what);
}

void Federation::run(const ast::CreateExternalTable&, const ast::Statement& statement) {
  context_.report(statement.span, kNotSupported, "CREATE EXTERNAL TABLE");
}

Rowset Federation::read(const ast::External&, Span span) {
  context_.report(span, kNotSupported, "an EXTERNAL data source");
  return {};
}

Rowset Federation::read(const catalog::Object&, Span span) {
  context_.report(span, kNotSupported, "an external table");
  return {};
}

}  // namespace usql::check
