// EXTRACT and OUTPUT of delimited text: a row parser and a row writer for the schema.
#include "codegen/operators/text.h"

#include <algorithm>
#include <ranges>

#include "codegen/operators/column_loop.h"
#include "runtime/abi/text.h"

namespace usql::codegen {
namespace {

ir::Value text_options(Frame& frame, const plan::TextFormat& format, const ExprPtr& guard, const plan::Columns& fields,
                       const std::string* names) {
  using Options = rt::TextOptions;
  ir::Builder& b = frame.b;
  const ir::Value options = new_struct<Options>(b);
  b.store(options, USQL_FIELD(Options, delimiter), ',');
  b.store(options, USQL_FIELD(Options, escape_character), -1);
  b.store(options, USQL_FIELD(Options, code_page), format.code_page);
  b.store(options, USQL_FIELD(Options, flags), format.flags);
  b.store(options, USQL_FIELD(Options, column_count), fields.size());
  b.store(options, USQL_FIELD(Options, columns), column_table(frame.unit, fields, names));
  if_enabled(frame, guard, [&] {
    evaluate(frame, format.row_delimiter).store(options + offsetof(Options, row_delimiter));
    evaluate(frame, format.null_escape).store(options + offsetof(Options, null_escape));
    evaluate(frame, format.date_time_format).store(options + offsetof(Options, date_time_format));
    b.store(options, USQL_FIELD(Options, delimiter), evaluate(frame, format.delimiter).scalar());
    b.store(options, USQL_FIELD(Options, skip_first_rows), evaluate(frame, format.skip_first_rows).scalar());
    b.store(options, USQL_FIELD(Options, output_header), evaluate(frame, format.output_header).scalar());
    const Datum escape = evaluate(frame, format.escape_character);
    b.if_(!escape.is_null(), [&] { b.store(options, USQL_FIELD(Options, escape_character), escape.scalar()); });
  });
  return options;
}

ir::Value transcoder(ir::Builder& b, int32_t code_page) {
  constexpr int32_t kUnicodeAndAscii[] = {1200, 1201, 12000, 12001, 20127};
  if (code_page == plan::TextFormat{}.code_page) return b.null();
  return std::ranges::contains(kUnicodeAndAscii, code_page) ? b.call(USQL_HELPER(usql_unicode_transcoder))
                                                            : b.call(USQL_HELPER(usql_icu_transcoder));
}

uint32_t field_flags(const plan::TextFormat& format, TypeRef type, bool is_last) {
  return format.flags | (type->accepts_null() ? rt::kNullableField : 0) | (is_last ? rt::kLastField : 0);
}

class ScanStage : public Stage {
 public:
  ScanStage(Graph& graph, const plan::Node& node) : Stage(graph, node), scan_(*node.as<plan::Scan>()) {}

  void produce(Frame& frame, ir::Value batch) override {
    ir::Builder& b = frame.b;
    const ir::Value text = b.load(batch, USQL_FIELD(rt::TextBatch, text));
    const ir::Value separators = b.load(batch, USQL_FIELD(rt::TextBatch, separators));
    const Row of_file = file_row(frame, scan_, b.load(batch, USQL_FIELD(rt::TextBatch, file_values)), node_.columns);
    const auto read_row = [&](ir::Value index) {
      b.store(frame.worker, USQL_FIELD(rt::WorkerState, row), index);
      const ir::Value first = separators + index * (sizeof(uint32_t) * scan_.fields.size());
      Row row = of_file;
      const auto read = [&](size_t example, ir::Value field) {
        return read_field(frame, batch, text, first + field * sizeof(uint32_t), example, field);
      };
      for (size_t i = 0; i < scan_.fields.size(); ++i)
        defer(frame, row, scan_.fields[i], [&, i] { return read(i, b.i64(static_cast<int64_t>(i))); });

      const plan::Columns together = fields_read_together();
      const std::vector<Home> homes = new_homes(b, types_of(together));
      bool is_filled = false;
      const auto fill = [&] {
        if (std::exchange(is_filled, true)) return;
        const ir::PlaceScope place = graph_.enter(frame, node_);
        ColumnLoop loop;
        for (size_t i = 0; i < together.size(); ++i) {
          const size_t field = plan::position_of(together[i], scan_.fields);
          loop.add(field, {{homes[i].type}, flags_of(field)}, field, homes[i].offset);
        }
        loop.emit(b, [&](size_t example, ir::Value field, ir::Value offset) {
          read(example, field).store(homes[0].area + offset);
        });
      };
      for (size_t i = 0; i < together.size(); ++i) row.house(together[i], homes[i], fill);
      give(frame, row);
    };
    // Unescaped fields are allocated too, but no more than a batch holds.
    frame.releasing([&] { for_each_row(frame, b.load(batch, USQL_FIELD(rt::TextBatch, row_count)), read_row); }, true);
  }

  std::vector<ir::Value> create(Frame& frame, ir::Value job, ir::Value pipeline) override {
    ir::Builder& b = frame.b;
    const ir::Value files = new_struct<rt::InputFiles>(b);
    describe_files(frame, scan_, files);
    const ir::Value options = text_options(frame, scan_.format, scan_.enabled, scan_.fields, nullptr);
    frame.set_site(node_.span);
    b.call(USQL_HELPER(usql_text_scan), job, files, options, transcoder(b, scan_.format.code_page), pipeline);
    return {};
  }

 private:
  // The fields that no filter needs, and which every row that passes is sure to; or none, if they are few.
  plan::Columns fields_read_together() const {
    std::vector<const plan::Node*> chain{&node_};
    std::set<ColumnId> tested;
    while (graph_.consumers(*chain.back()).size() == 1) {
      const auto [consumer, input] = graph_.consumers(*chain.back())[0];
      if (consumer->as<plan::Explode>() || consumer->as<plan::UserOperator>()) return {};
      if (const auto* join = consumer->as<plan::Join>()) {
        for (const ExprPtr& key : join->keys(input)) collect_columns(*key, tested);
      }
      if (!consumer->as<plan::Filter>() && !consumer->as<plan::Project>()) break;
      chain.push_back(consumer);
    }
    for (const plan::Node* node : std::views::reverse(chain)) {
      if (const auto* filter = node->as<plan::Filter>()) {
        for (const ExprPtr& predicate : filter->predicates) collect_columns(*predicate, tested);
      }
      const auto* project = node->as<plan::Project>();
      for (size_t i = 0; project && i < node->columns.size(); ++i) {
        if (tested.contains(node->columns[i])) collect_columns(*project->values[i], tested);
      }
    }
    const std::set<ColumnId> used(node_.columns.begin(), node_.columns.end());
    plan::Columns together = scan_.fields;
    std::erase_if(together, [&](ColumnId field) { return !used.contains(field) || tested.contains(field); });
    return ColumnLoop::pays(together.size()) ? together : plan::Columns{};
  }

  uint32_t flags_of(size_t field) const {
    return field_flags(scan_.format, type_of(scan_.fields[field]), field + 1 == scan_.fields.size());
  }

  // The field at `index` has the type and the flags of the one at `example`.
  Datum read_field(Frame& frame, ir::Value batch, ir::Value text, ir::Value separators, size_t example,
                   ir::Value index) const {
    ir::Builder& b = frame.b;
    TypeRef type = type_of(scan_.fields[example]);
    const ir::Value slot = b.stack(sizeof(Slot));
    const uint32_t flags = flags_of(example);
    const ir::Value is_present = b.call(USQL_HELPER(usql_text_read), frame.worker, batch, text, separators, index,
                                        scalar_type(type), flags, slot);
    Datum value = load(b, type->core(), slot).widened(type);
    const bool reads_null = type->kind == Type::kString ? (flags & (rt::kHasNullEscape | rt::kEmptyStringIsNull)) != 0
                                                        : type->accepts_null();
    for (ir::Value& part : value.parts) {
      if (reads_null) part = b.select(is_present, part, b.constant(part.type, 0));
    }
    return value;
  }

  const plan::Scan& scan_;
};

}  // namespace

OutputStage::OutputStage(Graph& graph, const plan::Node& node)
    : Stage(graph, node), output_(*node.as<plan::Output>()), buffer_(unit().allocate_locals(sizeof(rt::TextBuffer))) {}

Piece OutputStage::line(Frame& frame, const Row& row) {
  ir::Builder& b = frame.b;
  const ir::Value buffer = frame.local(buffer_);
  const std::vector<Home> homes = homes_of(frame, row, output_.fields);
  std::vector<uint32_t> flags;
  ColumnLoop fields;
  ColumnLoop strings;
  // Where values have no bytes of their own, one of each kind stands for the others.
  std::map<ColumnLoop::Kind, ir::Value> fixed_bounds;
  const ir::Variable bound = b.variable(b.i64(0));
  const auto bound_of = [&](size_t field, ir::Value offset) {
    return b.call(USQL_HELPER(usql_text_bound), buffer, scalar_type(homes[field].type), flags[field],
                  homes[field].at(offset).spill());
  };
  for (size_t i = 0; i < homes.size(); ++i) {
    const auto& [type, area, offset] = homes[i];
    const ColumnLoop::Kind kind{
        {type}, flags.emplace_back(field_flags(output_.format, type, i + 1 == homes.size())), area.native};
    fields.add(i, kind, offset);
    if (has_bytes(type)) {
      strings.add(i, kind, offset);
      continue;
    }
    if (!fixed_bounds.contains(kind)) fixed_bounds[kind] = bound_of(i, b.i64(static_cast<int64_t>(offset)));
    bound.set(bound.get() + fixed_bounds[kind]);
  }
  strings.emit(b, [&](size_t field, ir::Value offset, ir::Value) {
    const ir::Value more = bound_of(field, offset);
    bound.set(bound.get() + more);
  });
  frame.set_site(node_.span);
  return {bound.get(), [=, &b](ir::Value start) {
            const ir::Variable out = b.variable(start);
            fields.emit(b, [&](size_t field, ir::Value offset, ir::Value) {
              const Datum value = homes[field].at(offset);
              out.set(b.call(USQL_HELPER(usql_text_write), buffer, out.get(), scalar_type(value.type), flags[field],
                             value.is_null(), value.spill()));
            });
            return out.get();
          }};
}

void OutputStage::consume(Frame& frame, size_t, const Row& row) {
  ir::Builder& b = frame.b;
  const ir::Value buffer = frame.local(buffer_);
  if (ready_line_) return (void)b.call(USQL_HELPER(usql_text_append), buffer, ready_line_->first, ready_line_->second);
  if (!output_.path_columns.empty()) b.call(USQL_HELPER(usql_text_route), buffer, path_values(frame, output_, row));
  const Piece text = line(frame, row);
  b.store(buffer, USQL_FIELD(rt::TextBuffer, cursor),
          text.write(b.call(USQL_HELPER(usql_text_reserve), buffer, text.bound)));
}

std::vector<ir::Value> OutputStage::create(Frame& frame, ir::Value job, ir::Value) {
  ir::Builder& b = frame.b;
  const ir::Value files = new_struct<rt::OutputFiles>(b);
  describe_files(frame, output_, files);
  const ir::Value options = text_options(frame, output_.format, output_.enabled, output_.fields, output_.names.data());
  frame.set_site(node_.span);
  return {b.call(USQL_HELPER(usql_text_output), job, files, options, transcoder(b, output_.format.code_page), buffer_)};
}

std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Scan& scan) {
  if (scan.extractor) return make_column_scan(graph, node);
  return std::make_unique<ScanStage>(graph, node);
}
std::unique_ptr<Stage> make_stage(Graph& graph, const plan::Node& node, const plan::Output& output) {
  if (output.outputter) return make_column_output(graph, node);
  return std::make_unique<OutputStage>(graph, node);
}

}  // namespace usql::codegen
