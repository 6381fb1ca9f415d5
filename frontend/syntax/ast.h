// The syntax tree of a script.
#pragma once

#include "frontend/syntax/ast_query.h"

namespace usql::ast {

struct Statement;

struct Declare {
  enum class Kind : uint8_t { kPlain, kConst, kExternal };
  Kind kind = Kind::kPlain;
  Name name;
  std::optional<Type> type;
  ExpressionPtr value;
};

struct Set {
  Name name;
  ExpressionPtr value;
};

// `@r = query;`, or `(@a, @b) = call;`.
struct AssignRowset {
  std::vector<Name> names;
  QueryPtr query;
};

struct Output {
  QueryPtr query;
  ExpressionPtr path;
  std::optional<Order> order;
  ExpressionPtr outputter;
};

struct If {
  // ELSE has no condition.
  struct Branch {
    ExpressionPtr condition;
    std::vector<Statement> statements;
  };
  std::vector<Branch> branches;
};

struct Raise {
  bool is_error = true;
  ExpressionPtr message;
};

struct Using {
  std::optional<Name> alias;
  Type target;
};

struct ReferenceAssembly {
  bool is_system = false;
  ObjectName name;
};

// Every other statement: see ast_catalog.h.
struct CatalogStatement;
struct Catalog {
  std::string what;  // Its leading keywords, such as "CREATE TABLE".
  std::shared_ptr<const CatalogStatement> statement;
};

struct Statement {
  Span span;
  std::variant<Declare, Set, AssignRowset, Output, If, Raise, Using, ReferenceAssembly, Catalog> node;
};

struct Script {
  std::vector<Statement> statements;
};

}  // namespace usql::ast
