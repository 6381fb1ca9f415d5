#include "codegen/operators/row_tests.h"

#include <algorithm>

#include "frontend/plan/optimize.h"

namespace usql::codegen {
namespace {

struct Test {
  std::set<ColumnId> columns;
  ExprList predicates;

  bool is_key_filter() const { return predicates[0]->op == Op::kMayMatch; }
};

// The predicates over the same columns make one test, as the two ends of a range do.
std::vector<Test> grouped(const ExprList& predicates) {
  std::vector<Test> tests;
  for (const ExprPtr& predicate : predicates) {
    Test own{{}, {predicate}};
    collect_columns(*predicate, own.columns);
    const auto peer = std::ranges::find_if(tests, [&](const Test& test) {
      return test.columns == own.columns && !test.is_key_filter() && !own.is_key_filter();
    });
    peer == tests.end() ? tests.push_back(own) : peer->predicates.push_back(predicate);
  }
  return tests;
}

void judge(Frame& frame, const plan::Scan& scan, const Test& test, ir::Value selection, ir::Value result) {
  ir::Builder& b = frame.b;
  const ir::Value rows = b.load(selection, USQL_FIELD(rt::Selection, rows));
  std::map<ColumnId, ir::Value> arrays;
  for (const ColumnId column : test.columns)
    arrays[column] = b.load(ir::Type::kPtr, b.load(selection, USQL_FIELD(rt::Selection, columns)) +
                                                sizeof(char*) * plan::position_of(column, scan.fields));
  // A store to the stack is known to change nothing that the loop reads.
  const ir::Value verdicts = b.stack(rt::kBatchRows);
  b.for_(b.load(selection, USQL_FIELD(rt::Selection, count)), [&](ir::Value position) {
    frame.releasing([&] {
      const ir::Value index = selected_row(rows, position);
      Row row;
      for (const auto& [column, array] : arrays) {
        TypeRef type = frame.unit.plan.type_of(column);
        row.set(column, load(b, type, array + index * type->size()));
      }
      ir::Value passes = b.boolean(true);
      for (const ExprPtr& predicate : test.predicates) passes = passes & evaluate(frame, predicate, row).scalar();
      b.store(verdicts + position, passes.to(ir::Type::kI8));
    });
  });
  b.copy(result, verdicts, rt::kBatchRows);
}

}  // namespace

ir::Value selected_row(ir::Value rows, ir::Value position) {
  return rows.builder->load(ir::Type::kI16, rows + position * sizeof(uint16_t)).to(ir::Type::kI64);
}

void describe_tests(Frame& frame, const plan::Scan& scan, ir::Value request) {
  Unit& unit = frame.unit;
  const std::vector<Test> tests = grouped(scan.tests);
  ir::Data table;
  for (const Test& test : tests) {
    ir::Data fields;
    for (const ColumnId column : test.columns) fields.append(uint64_t{plan::position_of(column, scan.fields)});
    const size_t offset = table.append(rt::RowTest{.field_count = test.columns.size()});
    table.pointers[offset + offsetof(rt::RowTest, judge)] =
        unit.define("usql.test", ir::Heat::kHot, ir::Type::kVoid, 2,
                    [&](Frame& inner) { judge(inner, scan, test, inner.b.parameter(1), inner.b.parameter(2)); });
    table.pointers[offset + offsetof(rt::RowTest, fields)] = unit.module.constant(fields);
    if (test.is_key_filter())
      table.pointers[offset + offsetof(rt::RowTest, filter)] = unit.key_filter(test.predicates[0]->id);
  }
  frame.b.store(request, USQL_FIELD(rt::ScanRequest, test_count), tests.size());
  frame.b.store(request, USQL_FIELD(rt::ScanRequest, tests), unit.module.constant(table));
}

}  // namespace usql::codegen
