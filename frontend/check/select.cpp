// SELECT, and the ORDER BY that may follow any query.
#include <algorithm>

#include "frontend/check/windows.h"

namespace usql::check {
namespace {

constexpr Message kMissingAlias{"missing-alias", "this expression needs a name: add AS and one"};
constexpr Message kUnknownQualifier{"unknown-qualifier", "nothing in FROM is named '{}'"};
constexpr Message kWindowWithGroups{"window-with-groups",
                                    "a SELECT cannot have both a window function and GROUP BY or a plain aggregate"};
constexpr Message kOrderWithoutFetch{"order-without-fetch",
                                     "a rowset has no order, so ORDER BY here needs FETCH or OFFSET"};
constexpr Message kNegativeCount{"negative-count", "{} needs a number of rows that is not negative"};
constexpr Message kOrderByNumber{
    "order-by-number", "this sorts by a constant, not by the column at that position; write the column's name",
    Severity::kWarning};
constexpr Message kHavingWithoutGroups{"having-without-groups", "HAVING needs GROUP BY; use WHERE to filter rows"};

// The name of an item with no alias: that of the column, property or field in which it ends.
const ast::Name* own_name(const ast::Expression& expression) {
  if (const auto* access = std::get_if<ast::MemberAccess>(&expression.node)) return &access->name;
  if (const auto* chain = std::get_if<ast::NullConditional>(&expression.node)) return own_name(*chain->access);
  const auto* identifier = std::get_if<ast::Identifier>(&expression.node);
  return identifier && !identifier->name.text.starts_with('@') ? &identifier->name : nullptr;
}

// The same for two spellings of an expression that differ only in layout.
std::string outline(std::string_view text) {
  std::string kept;
  std::ranges::copy_if(text, std::back_inserter(kept),
                       [](char c) { return (c < 0 || c > ' ') && c != '(' && c != ')'; });
  return kept;
}

}  // namespace

// One SELECT while it is being checked.
class QueryChecker::Selection {
 public:
  Selection(QueryChecker& queries, const ast::Select& node, Rowset source)
      : queries_(queries),
        context_(queries.context_),
        node_(node),
        source_(std::move(source)),
        windows_(queries, source_) {}

  // `order` may also use the source's columns.
  Rowset check(const ast::Order* order, Span span) {
    const size_t reported = context_.diagnostics.count();
    plan::Plan& plan = context_.plan;
    check_where_and_keys();
    for (const ast::Select::Item& item : node_.items) item.value ? check_item(item) : check_star(item);
    ExprPtr having = node_.having ? checker(source_.columns).check(*node_.having, Type::of(Type::kBool)) : nullptr;
    if (having && !grouping_->is_needed()) context_.report(having->span, kHavingWithoutGroups);
    ExprList keys = order ? check_order(*order) : ExprList{};
    add_hints(reported);
    if (grouping_->is_needed() && first_window_) {
      context_.report(*first_window_, kWindowWithGroups).note("group in one SELECT, and add the window in a second");
    }
    if (!queries_.require_unique_names(result_) || context_.diagnostics.has_errors(reported)) return {};
    if (std::ranges::any_of(values_, failed) || std::ranges::any_of(keys, failed)) return {};

    plan::Node* input = grouping_->is_needed() ? grouping_->build(span) : windows_.build(source_.node);
    if (grouping_->is_needed()) {
      for (ExprPtr& value : values_) value = grouping_->over_groups(value);
      for (ExprPtr& key : keys) key = grouping_->over_groups(key, result_.ids());
      if (having) input = plan.filter(input, {grouping_->over_groups(having)});
      if (context_.diagnostics.has_errors(reported)) return {};
    }
    plan::Project project{values_};
    plan::Columns columns = result_.ids();
    for (ColumnId column : order ? input->columns : plan::Columns{}) {
      project.values.push_back(plan.read(column));
      columns.push_back(column);
    }
    result_.node = plan.add(std::move(project), {input}, std::move(columns), span);
    return order ? queries_.sorted(result_, keys, *order) : result_;
  }

 private:
  ExpressionChecker checker(std::span<const NamedColumn> columns) {
    ExpressionChecker checker(context_, columns, [this](const ast::Aggregate& node, Span span) {
      if (node.over && !first_window_) first_window_ = span;
      return node.over ? windows_.add(node, span) : grouping_->add(node, span);
    });
    if (!written_keys_.empty())
      checker.known_value = [this, columns](const ast::Expression& part) { return as_key(part, columns); };
    return checker;
  }

  std::string_view text_of(Span span) const { return context_.diagnostics.sources().text(span); }

  // A key must be recognised as it is written: once checked, `a + b` is no longer a part of `a + b + c` for strings.
  ExprPtr as_key(const ast::Expression& part, std::span<const NamedColumn> columns) {
    const auto [begin, end] = written_keys_.equal_range(outline(text_of(part.span)));
    for (auto key = begin; key != end; ++key) {
      const size_t reported = context_.diagnostics.count();
      const ExprPtr value = ExpressionChecker(context_, columns).check(part);
      context_.diagnostics.truncate(reported);
      if (!equivalent(*value, *keys_[key->second])) continue;
      Expr stand_in = *grouping_->stand_in(key->second);
      stand_in.span = part.span;
      return make(std::move(stand_in));
    }
    return nullptr;
  }

  // What only the whole SELECT can tell of a name that was not found, or of a function in the wrong clause.
  void add_hints(size_t first) {
    for (size_t i = first; i < context_.diagnostics.count(); ++i) {
      Diagnostic& error = context_.diagnostics[i];
      const std::string text(text_of(error.span));
      const auto is_alias = [&](const ast::Select::Item& item) { return item.alias && item.alias->text == text; };
      const auto qualifies = [&](const std::string& name) {
        return std::ranges::contains(source_.columns, name, &NamedColumn::qualifier);
      };
      const bool is_in_where =
          node_.where && error.span.begin >= node_.where->span.begin && error.span.end <= node_.where->span.end;
      const auto* join = std::get_if<ast::Join>(&node_.from->node);
      std::string hint;
      if (error.id == "unknown-column" && std::ranges::any_of(node_.items, is_alias)) {
        hint = "a name given with AS is seen only by ORDER BY and by later queries; repeat its expression here";
      } else if (error.id == "unknown-column" && join && join->kind > ast::Join::Kind::kFullOuter) {
        error.note("a SEMIJOIN or ANTISEMIJOIN gives the columns of one side only");
      } else if (error.id == "unknown-name" && qualifies("@" + text)) {
        hint = "a rowset with no alias qualifies its columns with its '@': write @" + text;
      } else if (error.id == "rowset-as-value" &&
                 text_of({error.span.file, error.span.end, error.span.end + 1}) == ".") {
        hint = "a column is qualified by a rowset of this FROM, and by its alias if it has one";
      } else if (error.id == "misplaced-aggregate" && is_in_where) {
        hint = !text.contains("OVER") ? "WHERE sees single rows; filter groups with HAVING"
                                      : "name the window's value in one SELECT, and filter on that name in a second";
      }
      if (hint.empty()) continue;
      error.notes.clear();
      error.fix_it("").note(hint);
    }
  }

  void check_where_and_keys() {
    ExpressionChecker plain(context_, source_.columns);
    if (node_.where)
      source_.node = context_.plan.filter(source_.node, {plain.check(*node_.where, Type::of(Type::kBool))});
    for (const ast::ExpressionPtr& key : node_.group_by) {
      keys_.push_back(plain.check(*key));
      queries_.require_comparable(keys_.back()->type, key->span, "GROUP BY");
    }
    grouping_.emplace(queries_, source_, keys_);
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (grouping_->stand_in(i)) written_keys_.emplace(outline(text_of(node_.group_by[i]->span)), i);
    }
  }

  void add_column(const std::string& name, Span span, const ExprPtr& value) {
    const ExprPtr& stored = values_.emplace_back(storable(value));
    result_.columns.push_back({"", name, context_.plan.add_column(name, stored->type), span, value->never_null});
    result_.columns.back().is_bare_null = stored != value;
  }

  void check_star(const ast::Select::Item& item) {
    const size_t before = values_.size();
    std::vector<std::string> qualifiers;
    for (const NamedColumn& column : source_.columns) {
      qualifiers.push_back(column.qualifier);
      if (item.qualifier && !column.is_qualified_by(item.qualifier->parts)) continue;
      add_column(column.name, item.span, ExpressionChecker(context_).read_column(column, item.span));
    }
    if (!item.qualifier || values_.size() != before) return;
    Diagnostic& error = context_.report(item.qualifier->span, kUnknownQualifier, text_of(item.qualifier->span));
    const std::string& last = item.qualifier->parts.back().text;
    std::ranges::contains(qualifiers, last) ? error.fix_it(last) : error.suggest(last, qualifiers);
  }

  void check_item(const ast::Select::Item& item) {
    ExprPtr value = checker(source_.columns).check(*item.value);
    queries_.require_column_type(storable(value)->type, item.value->span);
    if (const ast::Name* name = item.alias ? &*item.alias : own_name(*item.value)) {
      add_column(name->text, name->span, value);
    } else if (!failed(value)) {
      context_.report(item.value->span, kMissingAlias);
    }
  }

  ExprList check_order(const ast::Order& order) {
    std::vector<NamedColumn> visible = result_.columns;
    for (NamedColumn column : source_.columns) {
      column.needs_qualifier = result_.find(column.name) != nullptr;
      visible.push_back(std::move(column));
    }
    ExprList keys;
    for (const ast::SortKey& key : order.keys) keys.push_back(checker(visible).check(*key.value));
    return keys;
  }

  QueryChecker& queries_;
  Context& context_;
  const ast::Select& node_;
  Rowset source_;
  ExprList keys_;
  std::multimap<std::string, size_t> written_keys_;  // The computed ones, by their outlines.
  std::optional<Grouping> grouping_;
  Windows windows_;
  std::optional<Span> first_window_;
  Rowset result_;
  ExprList values_;
};

Rowset QueryChecker::check_node(const ast::Select& node, Span span) {
  const Rowset source = check(*node.from);
  Rowset result = source ? Selection(*this, node, source).check(nullptr, span) : source;
  if (result && node.distinct) result = distinct(result, span);
  return result && node.sampling ? sampled(result, *node.sampling) : result;
}

Rowset QueryChecker::check_node(const ast::Ordered& node, Span) {
  if (!node.order.offset && !node.order.fetch) {
    context_.report(node.order.span, kOrderWithoutFetch)
        .note("to sort a file, put ORDER BY in the OUTPUT statement, after the path");
  }
  const auto* select = std::get_if<ast::Select>(&node.input->node);
  if (!select || select->distinct || select->sampling) return ordered(check_with_bare_nulls(*node.input), node.order);
  const Rowset source = check(*select->from);
  return source ? Selection(*this, *select, source).check(&node.order, node.input->span) : source;
}

Rowset QueryChecker::distinct(Rowset input, Span span) {
  for (const NamedColumn& column : input.columns) {
    if (!require_comparable(plan_.type_of(column.id), column.span, "DISTINCT or a set operation")) return {};
  }
  const plan::Columns keys = plan::unique(input.ids());
  input.node = plan_.add(plan::Aggregate{keys, {}}, {input.node}, keys, span);
  return input;
}

Rowset QueryChecker::ordered(const Rowset& input, const ast::Order& order) {
  if (!input) return input;
  ExprList keys;
  for (const ast::SortKey& key : order.keys)
    keys.push_back(ExpressionChecker(context_, input.columns).check(*key.value));
  return sorted(input, keys, order);
}

ExprPtr QueryChecker::row_count(const ast::ExpressionPtr& count, std::string_view clause) {
  if (!count) return nullptr;
  const ExprPtr value = ExpressionChecker(context_).check(*count, Type::of(Type::kLong));
  if (!context_.require_start_up_value(value, clause)) return value;
  if (const std::optional<int64_t> known = integer_value(*value))
    return *known < 0 ? context_.fail(count->span, kNegativeCount, clause) : value;
  const ExprPtr negative =
      make_binary(BinaryOperator::kLess, value, make_default(value->type, value->span), value->span);
  const ExprPtr message = make_string(fmt::format(fmt::runtime(kNegativeCount.format), clause), value->span);
  plan_.raises.push_back({message, context_.guard ? make_test(Op::kAnd, {context_.guard, negative}) : negative, true,
                          plan_.variables.size()});
  return value;
}

Rowset QueryChecker::sorted(Rowset input, const ExprList& keys, const ast::Order& order) {
  plan::Sort sort{{}, row_count(order.offset, "OFFSET"), row_count(order.fetch, "FETCH")};
  for (const ExprPtr& key : keys) {
    if (!require_comparable(key->type, key->span, "ORDER BY")) return {};
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    if (std::holds_alternative<ast::Literal>(order.keys[i].value->node) && integer_value(*keys[i]) > 0)
      context_.report(keys[i]->span, kOrderByNumber);
  }
  plan::Columns ids;
  plan::Node* extended = plan_.extend(input.node, keys, ids);
  for (size_t i = 0; i < ids.size(); ++i) sort.keys.push_back({ids[i], order.keys[i].descending});
  input.node = plan_.add(std::move(sort), {extended}, plan::unique(input.ids()), order.span);
  return input;
}

}  // namespace usql::check
