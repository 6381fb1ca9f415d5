// JsonExtractor and MultiLevelJsonExtractor.
//
// A file is a run of outermost objects, with or without arrays around them, so JSON Lines is no special case. A
// morsel owns the objects that start in it. As with text, it guesses where the first of them is and parses at once,
// but gives no row until the morsel before it has confirmed the guess.
#include <unordered_map>

#include "runtime/formats/json/json.h"
#include "runtime/formats/json/path.h"
#include "runtime/formats/json/values.h"
#include "runtime/formats/row_collector.h"
#include "runtime/formats/text/kernels.h"
#include "runtime/io/morsel_scan.h"
#include "runtime/io/window.h"
#include "runtime/job/job.h"
#include "stdlib/collections/slots.h"

namespace usql::rt {
namespace {

using json::Node;

constexpr size_t kOverhang = 4096;
constexpr size_t kLargestObject = size_t{1} << 30;

struct Member {
  ScalarType type;
  std::optional<json::Path> path;
  std::string path_text;
};

// What all workers share of one scan.
struct Layout {
  std::vector<Field> fields;
  std::vector<Member> columns;
  std::unordered_map<std::string_view, size_t> by_name;
  std::optional<json::Path> row_path;
  std::optional<json::Path> row_path_in_array;
  TextKernels kernels = usable_text_kernels().front();
  bool has_paths = false;
  bool allows_missing = false;
  std::atomic<bool> has_objects = false;
  std::atomic<bool> has_rows = false;
};

class JsonReader final : public MorselReader {
 public:
  JsonReader(Worker& worker, Layout& layout, const Pipeline& pipeline)
      : worker_(worker),
        layout_(layout),
        rows_(worker, layout.fields, pipeline, [this](uint64_t offset) { return line_at(offset); }) {}

  bool read_morsel(const InputFile& file, Input* shared, uint64_t number, Handover& handover) override {
    if (std::exchange(file_, &file) != &file) input_.reset();
    if (shared == nullptr && input_ == nullptr) input_ = open_input(file, {});
    rows_.start_file(file);
    return read(shared != nullptr ? *shared : *input_, number, handover);
  }

 private:
  struct Wanted {
    uint32_t node;  // Among those of a row.
    uint32_t field;
    ScalarType type;
  };
  using Members = std::vector<Wanted>;

  struct Object {
    size_t node;
    size_t position;
    int64_t depth;
  };

  // What lies between two places where an outermost object, or the file's end, comes next.
  struct Stretch {
    size_t begin = SIZE_MAX;
    size_t next = 0;
    int64_t depth = 0;  // Relative to that at `begin`, as are the objects'.
    int64_t least_depth = 0;
    std::vector<Object> objects;
    std::string fault;  // At `next`.
  };

  bool read(Input& input, uint64_t number, Handover& handover) {
    HandoverGuard guard(handover, number);
    const size_t size = worker_.job->options().morsel_size;
    const size_t end = TextWindow::kFront + size;
    window_.load(input, number * size, size + kOverhang);
    const bool has_more = window_.text().size() > end;
    stretch_ = {};
    if (number != 0) parse(guess_start(end), end, INT64_MAX / 2, true);

    guard.wait();
    if (handover.has_failed) return false;
    if (handover.guess != nullptr)
      handover.start_by_guess(window_.offset_of(std::min(guess_start(end), end)), starts_with_array(input) ? 1 : 0);
    if (number == 0) {
      const std::string_view start = window_.text().substr(TextWindow::kFront);
      if (encoding_.is_utf8() && (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")))
        return read_utf16(start[0] == '\xFF');
      handover.next_row = start.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
    }
    const size_t begin = window_.position_of(handover.next_row);
    const int64_t depth = handover.depth;
    const bool has_rows = begin < std::min(end, window_.text().size());
    if (has_rows) {
      if (stretch_.begin != begin || depth + stretch_.least_depth < 0) parse(begin, end, depth, false);
      handover.next_row = window_.offset_of(stretch_.next);
      handover.depth += stretch_.depth;
      const bool ends_file = window_.is_at_end() && stretch_.next == window_.text().size();
      if (ends_file && handover.depth != 0 && stretch_.fault.empty()) stretch_.fault = "the file ends inside an array";
      handover.has_failed = !stretch_.fault.empty();
    }
    input.forget_before(window_.offset_of(std::max(size, TextWindow::kFront)));
    guard.pass();
    if (has_rows) give_rows(depth);
    return has_more;
  }

  static bool starts_with_array(Input& input) {
    char bytes[64];
    const std::string_view start(bytes, input.read(0, bytes, sizeof bytes));
    return start.find('[') < start.find('{');
  }

  // The caller's guard then tells the other morsels that there is nothing for them.
  bool read_utf16(bool is_little_endian) {
    encoding_ = {usql_unicode_transcoder(), is_little_endian ? kUtf16CodePage : kBigUtf16CodePage};
    const std::unique_ptr<Input> input = open_input(*file_, encoding_);
    Handover own;
    for (uint64_t number = 0; read(*input, number, own); ++number) {
    }
    encoding_ = {};
    return false;
  }

  // In JSON Lines an object starts a line. In an array it follows another, and is no deeper than any other that does.
  size_t guess_start(size_t end) const {
    const std::string_view text = window_.text().substr(0, end);
    if (const size_t line = text.find("\n{", TextWindow::kFront - 1); line != std::string_view::npos) return line + 1;
    size_t best = SIZE_MAX;
    int64_t depth = 0;
    int64_t least = INT64_MAX;
    for (size_t at = TextWindow::kFront; at < std::min(text.size(), TextWindow::kFront + 4 * kOverhang); ++at) {
      if (text[at] == '{' && depth < least) std::tie(best, least) = std::pair(at, depth);
      depth += int{text[at] == '{'} - int{text[at] == '}'};
    }
    return best;
  }

  void parse(size_t begin, size_t end, int64_t depth, bool is_guess) {
    if (begin == SIZE_MAX) return;
    // Loading more may move the text that nodes view, so the whole stretch is parsed again.
    while (!try_parse(begin, end, depth)) {
      if (is_guess) return void(stretch_ = {});
      const size_t wanted = 2 * window_.text().size();
      while (window_.text().size() < wanted && !window_.is_at_end()) window_.extend();
    }
    if (is_guess && !stretch_.fault.empty()) stretch_ = {};
  }

  // Returns false if it needs more text.
  bool try_parse(size_t begin, size_t end, int64_t outer_depth) {
    using Outcome = json::Document::Outcome;
    const std::string_view text = window_.text();
    document_.clear();
    stretch_ = {.begin = begin};
    const bool is_utf8 = layout_.kernels.is_utf8(text.data() + begin, text.size() - begin);
    size_t& at = stretch_.next = begin;
    while (stretch_.fault.empty()) {
      at = json::skip_blank(text, at);
      if (at == text.size()) return window_.is_at_end();
      const char c = text[at];
      if (c == '{' && at >= end) break;
      if (c == '[' || c == ',' || (c == ']' && outer_depth + stretch_.depth > 0)) {
        stretch_.depth += int{c == '['} - int{c == ']'};
        stretch_.least_depth = std::min(stretch_.least_depth, stretch_.depth);
        ++at;
        continue;
      }
      const size_t node = document_.nodes().size();
      const Outcome outcome = document_.parse(text.substr(at), is_utf8);
      const bool may_go_on = outcome.status == Outcome::kCutShort || (c != '{' && at + outcome.consumed == text.size());
      if (may_go_on && !window_.is_at_end()) {
        if (text.size() - at <= kLargestObject) return false;
        stretch_.fault = concat("the value that starts here is over the limit of ", kLargestObject >> 20, " MB");
      } else if (outcome.status == Outcome::kCutShort) {
        stretch_.fault = "the file ends inside the value that starts here";
      } else {
        if (c == '{' && outcome.status == Outcome::kParsed) stretch_.objects.push_back({node, at, stretch_.depth});
        at += outcome.consumed;
        if (outcome.status != Outcome::kMalformed) continue;
        const std::string_view rest = text.substr(at, 200);
        stretch_.fault =
            concat("this is not JSON (", outcome.cause, "): ", printable(rest.substr(0, rest.find_first_of("\r\n"))));
      }
    }
    return true;
  }

  void give_rows(int64_t depth) {
    size_t rows = 0;
    const auto give = [&](const Node& row, const Object& object) {
      if (row.kind != Node::kObject) return;
      rows_.start_row(window_.offset_of(start_of(row, object)));
      layout_.has_paths ? fill_by_path(row) : fill_by_name(row);
      ++rows;
    };
    const Node* const nodes = document_.nodes().data();
    for (const Object& object : stretch_.objects) {
      const std::optional<json::Path>& path = depth + object.depth > 0 ? layout_.row_path_in_array : layout_.row_path;
      if (!path) {
        give(nodes[object.node], object);
        continue;
      }
      selected_.clear();
      path->select(nodes[object.node], selected_);
      for (const Node* row : selected_) give(*row, object);
    }
    if (!stretch_.fault.empty()) rows_.fail_at(window_.offset_of(stretch_.next), stretch_.fault);
    rows_.flush();
    if (!stretch_.objects.empty()) layout_.has_objects = true;
    if (rows != 0) layout_.has_rows = true;
  }

  // A row inside an object is at its first member's name, where that views the text.
  size_t start_of(const Node& row, const Object& object) const {
    if (row.parent == 0 || row.size == 1) return object.position;
    const size_t position =
        reinterpret_cast<uintptr_t>((&row + 1)->name_data) - reinterpret_cast<uintptr_t>(window_.text().data());
    return position < window_.text().size() ? position : object.position;
  }

  void fill_by_name(const Node& row) {
    for (const auto [node, field, type] : members_.get(row.shape(), [&](Members& found) { find_members(row, found); }))
      fill(field, type, (&row)[node]);
  }

  // Objects mostly list the same members in the same order, so each is first compared with the one that stood there
  // last.
  void find_members(const Node& row, Members& members) {
    members.clear();
    size_t place = 0;
    for (const Node& member : row) {
      if (place == known_.size()) known_.emplace_back();
      Known& known = known_[place++];
      if (known.size != member.name_size || !equal_bytes(known.name.data(), member.name_data, known.size))
          [[unlikely]] {
        const auto found = layout_.by_name.find(member.name().view());
        known = {std::string(member.name().view()).append(kPadding, '\0'), member.name_size,
                 found == layout_.by_name.end() ? SIZE_MAX : found->second};
      }
      if (known.field != SIZE_MAX) members.emplace_back(&member - &row, known.field, layout_.columns[known.field].type);
    }
  }

  void fill_by_path(const Node& row) {
    for (size_t field = 0; field < layout_.columns.size(); ++field) {
      const Member& column = layout_.columns[field];
      if (!column.path || layout_.fields[field].is_used == 0) continue;
      matches_.clear();
      for (const Node* scope = &row; scope != nullptr && matches_.empty(); scope = scope->up())
        column.path->select(*scope, matches_);
      if (matches_.size() == 1) {
        fill(field, column.type, *matches_[0]);
      } else if (!matches_.empty() || !layout_.allows_missing) {
        rows_.fail_row(
            concat("the path '", printable(column.path_text), "' matches ",
                   matches_.empty() ? "nothing; with bypassWarning : true it would give null" : "more than one value"));
      }
    }
  }

  USQL_INLINE void fill(size_t index, ScalarType type, const Node& node) {
    using enum ScalarType;
    switch (type) {
      case kString: return fill_as(kString, index, node);
      case kInt: return fill_as(kInt, index, node);
      case kLong: return fill_as(kLong, index, node);
      case kDouble: return fill_as(kDouble, index, node);
      case kDecimal: return fill_as(kDecimal, index, node);
      case kDateTime: return fill_as(kDateTime, index, node);
      default: return fill_slowly(index, node);
    }
  }

  USQL_INLINE void fill_as(ScalarType type, size_t index, const Node& node) {
    json::convert_plain(node, type, rows_.value(index)) ? rows_.set_present(index) : fill_slowly(index, node);
  }

  [[gnu::noinline]] void fill_slowly(size_t index, const Node& node) {
    const Field& field = layout_.fields[index];
    if (node.kind == Node::kNull && can_be_null(*field.type))
      return (void)std::memset(rows_.value(index), 0, field.type->size);
    if (node.kind == Node::kNull ||
        !json::convert(node, layout_.columns[index].type, rows_.arena(), rows_.value(index))) {
      rows_.fail_row(
          concat("column '", field.name, "' (", type_name(*field.type), ") cannot hold ", json::describe(node)));
    }
    rows_.set_present(index);
  }

  // Lines are counted only for a message, by reading the file again.
  uint64_t line_at(uint64_t offset) const { return 1 + count_lines(*open_input(*file_, encoding_), offset); }

  struct Known {
    std::string name;  // Padded.
    size_t size = SIZE_MAX;
    size_t field = SIZE_MAX;
  };

  Worker& worker_;
  Layout& layout_;
  RowCollector rows_;
  const InputFile* file_ = nullptr;
  std::unique_ptr<Input> input_;
  Encoding encoding_;
  TextWindow window_;
  json::Document document_;
  Stretch stretch_;
  std::vector<Known> known_;
  json::ByShape<Members> members_;
  std::vector<const Node*> selected_;
  std::vector<const Node*> matches_;
};

struct JsonExtractor final : Extractor {
  JsonExtractor(String row_path, bool allows_missing, Array<String> paths)
      : row_path_(row_path), allows_missing_(allows_missing), paths_(paths) {}

  void add_scan(Job& job, const ScanRequest& request, Pipeline& pipeline) const override {
    const auto layout = std::make_shared<Layout>();
    layout->fields.assign(request.fields, request.fields + request.field_count);
    layout->has_paths = paths_.size != 0;
    layout->allows_missing = allows_missing_;
    if (paths_.size > request.field_count)
      fail("there are ", paths_.size, " JSON paths for ", counted(request.field_count, "column"));
    for (size_t i = 0; i < request.field_count; ++i) {
      const Field& field = request.fields[i];
      const std::optional<ScalarType> type = scalar_type_of(*field.type);
      if (!type)
        fail("column '", field.name, "' cannot be read from JSON as ", type_name(*field.type),
             "; read a string, and call JsonTuple on it");
      Member& column = layout->columns.emplace_back(Member{*type});
      if (i < paths_.size) column.path.emplace(column.path_text = paths_.data[i].view());
      if (field.is_used != 0) layout->by_name.emplace(field.name, i);
    }
    if (row_path_.size != 0) {
      const json::Path& path = layout->row_path.emplace(row_path_.view());
      layout->row_path_in_array = path.starts_with_elements() ? path.without_first_step() : path;
      require_rows(job, pipeline, row_path_.view(), request.files.site,
                   [layout] { return layout->has_objects && !layout->has_rows; });
    }
    add_morsel_scan(job, find_input_files(job, request.files), {}, pipeline, true, [layout, &pipeline](Worker& worker) {
      return std::make_unique<JsonReader>(worker, *layout, pipeline);
    });
  }

 private:
  String row_path_;
  bool allows_missing_;
  Array<String> paths_;
};

}  // namespace

Extractor* JsonExtractorMembers::New(Arena& arena, String rowpath) {
  return arena.make<JsonExtractor>(rowpath, false, Array<String>{});
}

Extractor* MultiLevelJsonExtractorMembers::New(Arena& arena, String rowpath, bool bypassWarning,
                                               Params<String> jsonPaths) {
  const Array<String> paths{arena.allocate<String>(jsonPaths.size), jsonPaths.size};
  std::ranges::copy(jsonPaths, paths.data);
  return arena.make<JsonExtractor>(rowpath, bypassWarning, paths);
}

}  // namespace usql::rt
