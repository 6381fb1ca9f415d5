// EXTRACT and OUTPUT of delimited text: a row parser and a row writer for the schema.
#include "codegen/operators/text.h"

#include <algorithm>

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
  return std::ranges::count(kUnicodeAndAscii, code_page) ? b.call(USQL_HELPER(usql_unicode_transcoder))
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
      for (size_t i = 0; i < scan_.fields.size(); ++i) {
        defer(frame, row, scan_.fields[i],
              [&, i] { return read_field(frame, batch, text, first + sizeof(uint32_t) * i, i); });
      }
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
  Datum read_field(Frame& frame, ir::Value batch, ir::Value text, ir::Value separators, size_t index) const {
    ir::Builder& b = frame.b;
    TypeRef type = type_of(scan_.fields[index]);
    const ir::Value slot = b.stack(sizeof(Slot));
    const uint32_t flags = field_flags(scan_.format, type, index + 1 == scan_.fields.size());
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
  struct Field {
    rt::ScalarType type;
    uint32_t flags;
    ir::Value is_null;
    ir::Value value;
  };
  ir::Builder& b = frame.b;
  const ir::Value buffer = frame.local(buffer_);
  std::vector<Field> fields;
  ir::Value bound = b.i64(0);
  for (const Datum& value : row.get(output_.fields)) {
    const uint32_t flags = field_flags(output_.format, value.type, fields.size() + 1 == output_.fields.size());
    const Field& field = fields.emplace_back(Field{scalar_type(value.type), flags, value.is_null(), value.spill()});
    bound = bound + b.call(USQL_HELPER(usql_text_bound), buffer, field.type, flags, field.value);
  }
  frame.set_site(node_.span);
  return {bound, [&b, buffer, fields](ir::Value out) {
            for (const Field& field : fields)
              out = b.call(USQL_HELPER(usql_text_write), buffer, out, field.type, field.flags, field.is_null,
                           field.value);
            return out;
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
