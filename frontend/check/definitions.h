// The catalog as the script sees it at each statement, and the steps by which the job does the same.
//
// Whatever is compiled against a definition is preceded by a step that expects it. So the job runs on any catalog in
// which the script would have meant the same, such as one where CREATE TABLE IF NOT EXISTS finds its table this time.
#pragma once

#include "frontend/check/context.h"
#include "frontend/syntax/ast_catalog.h"
#include "runtime/catalog/catalog.h"

namespace usql::check {

// "table", "data source".
std::string kind_name(ast::ObjectKind kind);

class Definitions {
 public:
  // The syntax of stored definitions, by their text. It outlasts one attempt at checking.
  struct Parsed {
    std::map<std::string, const ast::Statement*> statements;
    std::deque<ast::Script> scripts;
  };

  Definitions(Context& context, Parsed& parsed) : context_(context), parsed_(parsed) {}

  // The full name that `written` stands for here. Nothing after an error.
  std::optional<catalog::Name> resolve(const ast::ObjectName& written, std::string_view kind,
                                       bool is_written_to = false);
  std::optional<catalog::Object> find(const catalog::Name& name);
  // One of `kinds`, of which the first is named if there is none. The job expects its definition.
  std::optional<catalog::Object> require(const ast::ObjectName& written, std::initializer_list<std::string_view> kinds,
                                         bool is_written_to = false);
  std::optional<catalog::Object> require(const catalog::Name& name, std::initializer_list<std::string_view> kinds,
                                         Span span);
  catalog::Catalog& catalog();

  // The statement that `text` is. Null after an error.
  const ast::CatalogStatement* parse(const std::string& source_name, const std::string& text);
  template <class Node>
  const Node* syntax_of(const catalog::Object& object) {
    const ast::CatalogStatement* statement = parse(object.name.text(), object.definition);
    return statement ? std::get_if<Node>(&statement->node) : nullptr;
  }

  // Adds a step, and gives its result, a long that is known when the job starts. `label` is strings.
  ExprPtr take(catalog::Step step, Span span, ExprList label = {});
  // A kCreate step; or, where `written.is_script_bound`, a name in the scope.
  void create(const ast::NewObject& written, std::string_view kind, const ast::Statement& statement,
              std::vector<catalog::Part> parts = {}, std::string definition = "");

  // The branches of an IF each start from the definitions before it. These take back, and make again, the changes
  // since a count of them.
  size_t change_count() const { return applied_.size(); }
  std::vector<size_t> undo_since(size_t count);
  void redo(const std::vector<size_t>& changes);

 private:
  Context& context_;
  Parsed& parsed_;
  std::unique_ptr<catalog::Catalog> catalog_;
  std::vector<size_t> applied_;  // Indexes of Plan::steps.
  std::set<std::tuple<catalog::Name, std::string, ExprPtr>> expected_;
};

}  // namespace usql::check
