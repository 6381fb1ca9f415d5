#include "codegen/operators/files.h"

#include <algorithm>

namespace usql::codegen {
namespace {

ir::Symbol file_filter(Unit& unit, const plan::Scan& scan) {
  if (scan.file_filters.empty()) return {};
  return unit.define("usql.keep", ir::Heat::kCold, ir::Type::kBool, 2, [&](Frame& frame) {
    ir::Builder& b = frame.b;
    const ir::Variable is_kept = b.variable(b.boolean(true));
    for (const ExprPtr& filter : scan.file_filters) {
      std::set<ColumnId> read;
      collect_columns(*filter, read);
      b.block([&](ir::Label skip) {
        b.jump_if(!is_kept.get(), skip);
        b.if_(b.parameter(2).differs(0), [&] {
          for (size_t i = 0; i < scan.file_columns.size(); ++i) {
            if (read.contains(scan.file_columns[i].id)) b.jump_if(b.load(ir::Type::kBool, b.parameter(2) + i), skip);
          }
        });
        is_kept.set(
            evaluate(frame, filter, file_row(frame, scan, b.parameter(1), {read.begin(), read.end()})).scalar());
      });
    }
    b.return_(is_kept.get());
  });
}

}  // namespace

void put_column(ir::Module& module, ir::Data& table, size_t offset, const std::string& name, TypeRef type) {
  const rt::Column column{nullptr, scalar_type(type), type->kind == Type::kNullable ? 1U : 0U};
  std::memcpy(&table.bytes[offset], &column, sizeof column);
  table.pointers[offset + offsetof(rt::Column, name)] = module.text(name);
}

ir::Symbol column_table(Unit& unit, const plan::Columns& columns, const std::string* names) {
  ir::Data table;
  for (size_t i = 0; i < columns.size(); ++i) {
    const plan::Column& column = unit.plan.columns[columns[i]];
    put_column(unit.module, table, table.append(rt::Column{}), names ? names[i] : column.name, column.type);
  }
  return unit.module.constant(table);
}

ir::Value if_enabled(Frame& frame, const ExprPtr& guard, const ir::Builder::Body& body) {
  const ir::Value enabled = guard ? evaluate(frame, guard).scalar() : frame.b.boolean(true);
  frame.b.if_(enabled, body);
  return enabled;
}

void describe_files(Frame& frame, const plan::Scan& scan, ir::Value files) {
  ir::Builder& b = frame.b;
  ir::Data columns;
  for (const auto& [id, kind] : scan.file_columns) {
    put_column(b.module(), columns, columns.append(rt::FileColumn{.kind = kind}), frame.unit.plan.columns[id].name,
               frame.unit.plan.type_of(id));
  }
  const ir::Value paths = b.stack(sizeof(String) * scan.paths.size());
  const ir::Value enabled = if_enabled(frame, scan.enabled, [&] {
    for (size_t i = 0; i < scan.paths.size(); ++i) evaluate(frame, scan.paths[i]).store(paths + sizeof(String) * i);
  });
  b.store(files, USQL_FIELD(rt::InputFiles, path_count), b.select(enabled, b.i64(std::ssize(scan.paths)), b.i64(0)));
  b.store(files, USQL_FIELD(rt::InputFiles, paths), paths);
  b.store(files, USQL_FIELD(rt::InputFiles, column_count), scan.file_columns.size());
  b.store(files, USQL_FIELD(rt::InputFiles, columns), b.module().constant(columns));
  b.store(files, USQL_FIELD(rt::InputFiles, keep), file_filter(frame.unit, scan));
  b.store(files, USQL_FIELD(rt::InputFiles, site), frame.unit.site(scan.paths[0]->span));
  b.store(files, USQL_FIELD(rt::InputFiles, enabled), enabled);
}

void describe_files(Frame& frame, const plan::Output& output, ir::Value files) {
  ir::Builder& b = frame.b;
  const ir::Value enabled = if_enabled(
      frame, output.enabled, [&] { evaluate(frame, output.path).store(files + offsetof(rt::OutputFiles, path)); });
  b.store(files, USQL_FIELD(rt::OutputFiles, column_count), output.path_columns.size());
  b.store(files, USQL_FIELD(rt::OutputFiles, columns),
          column_table(frame.unit, output.path_columns, output.names.data() + output.fields.size()));
  b.store(files, USQL_FIELD(rt::OutputFiles, site), frame.unit.site(output.path->span));
  b.store(files, USQL_FIELD(rt::OutputFiles, enabled), enabled);
}

Row file_row(Frame& frame, const plan::Scan& scan, ir::Value values, const plan::Columns& wanted) {
  Row row;
  for (size_t i = 0; i < scan.file_columns.size(); ++i) {
    const ColumnId column = scan.file_columns[i].id;
    if (std::ranges::contains(wanted, column))
      row.set(column, load(frame.b, frame.unit.plan.type_of(column), values + sizeof(Slot) * i));
  }
  return row;
}

ir::Value path_values(Frame& frame, const plan::Output& output, const Row& row) {
  const ir::Value values = frame.b.stack(sizeof(Slot) * output.path_columns.size());
  for (size_t i = 0; i < output.path_columns.size(); ++i)
    row.get(output.path_columns[i]).store(values + sizeof(Slot) * i);
  frame.set_site(output.path->span);
  return values;
}

}  // namespace usql::codegen
