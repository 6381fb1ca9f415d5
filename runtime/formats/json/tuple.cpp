// JsonFunctions.JsonTuple.
#include "runtime/formats/columns.h"
#include "runtime/formats/json/json.h"
#include "runtime/formats/json/path.h"
#include "runtime/formats/json/values.h"
#include "runtime/job/errors.h"
#include "stdlib/collections/sql_types.h"
#include "stdlib/core/memo.h"

namespace usql::rt {
namespace {

using json::Node;

// The entries of a result, but for their values.
struct Outline {
  struct Entry {
    size_t node;
    size_t key_size;
  };

  std::vector<Entry> entries;
  std::string keys;  // One after another.
};

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw_exception("Newtonsoft.Json.JsonReaderException", concat(in_quotes(text), " is not JSON: ", cause));
}

class TupleState final : public Memoized {
 public:
  const Node& parse(String json) {
    using Outcome = json::Document::Outcome;
    document_.clear();
    const size_t start = json::skip_blank(json.view(), 0);
    const Outcome outcome = document_.parse(json.view().substr(start));
    if (outcome.status != Outcome::kParsed)
      refuse(json.view(), outcome.status == Outcome::kCutShort ? "it is cut short" : outcome.cause);
    if (json::skip_blank(json.view(), start + outcome.consumed) != json.size)
      refuse(json.view(), "more text follows the value");
    return document_.nodes()[0];
  }

  const Outline& outline_of(const Node& root, Array<String> paths, const TypeInfo& key_type, Arena& arena) {
    const auto is_same = [](const std::string& known, String path) { return !path.is_null() && known == path.view(); };
    if (!std::ranges::equal(texts_, paths, is_same)) use_paths(paths);
    return outlines_.get(has_filter_ ? 0 : root.shape(), [&](Outline& outline) {
      matches_.clear();
      for (const json::Path& path : paths_) path.select(root, matches_);
      if (paths_.empty()) {
        for (const Node& child : root) matches_.push_back(&child);
      }
      const Array<MapEntry> entries{arena.allocate<MapEntry>(matches_.size()), matches_.size()};
      for (size_t i = 0; i < entries.size; ++i) {
        store(&entries.data[i].key, copy(arena, std::string_view(json::path_of(*matches_[i]))));
        store(&entries.data[i].value, matches_[i] - &root);
      }
      outline.entries.clear();
      outline.keys.clear();
      for (const MapEntry& entry : make_map(arena, key_type, entries)) {
        outline.entries.push_back({load<size_t>(&entry.value), load<String>(&entry.key).size});
        outline.keys += load<String>(&entry.key).view();
      }
    });
  }

 private:
  void use_paths(Array<String> paths) {
    texts_.clear();
    paths_.clear();
    has_filter_ = false;
    outlines_.forget();
    for (const String path : paths) {
      check_not_null("paths", path);
      has_filter_ |= paths_.emplace_back(path.view()).has_filter();
      texts_.emplace_back(path.view());
    }
  }

  json::Document document_;
  std::vector<json::Path> paths_;
  std::vector<std::string> texts_;  // Of those.
  bool has_filter_ = false;
  json::ByShape<Outline> outlines_;
  std::vector<const Node*> matches_;
};

void convert_match(const Node& match, const TypeInfo& type, ScalarType scalar, Arena& arena, Slot& value) {
  if (match.kind == Node::kNull && can_be_null(type)) return;
  const bool is_plain = scalar == ScalarType::kString && json::convert_plain(match, ScalarType::kString, &value);
  if (!is_plain && (match.kind == Node::kNull || !json::convert(match, scalar, arena, &value))) {
    throw_exception(
        "Newtonsoft.Json.JsonSerializationException",
        concat("'", json::path_of(match), "' is ", json::describe(match), ", which is no ", type_name(type)));
  }
  if (type.shape == TypeShape::kNullable) reinterpret_cast<char*>(&value)[core_of(type).size] = 1;
  // The document's own strings go with the next row.
  if (scalar == ScalarType::kString && load<String>(&value).data == match.text.data)
    store(&value, copy(arena, match.text));
}

}  // namespace

SqlMap<String, T0> JsonFunctions::JsonTuple__Typed(Arena& arena, Memo memo, TypeOf<String> text, TypeOf<T0> type,
                                                   String json, Params<String> paths) {
  if (*memo.kept == nullptr) *memo.kept = new TupleState;
  auto& state = *static_cast<TupleState*>(*memo.kept);
  const std::optional<ScalarType> scalar =
      type.info->shape == TypeShape::kString ? ScalarType::kString : scalar_type_of(*type.info);
  if (!scalar) throw_not_supported("JsonTuple gives only scalar values");
  const Node* root = json.size != 0 ? &state.parse(json) : nullptr;
  if (root == nullptr || !root->is_container()) return {Map{{arena.allocate<MapEntry>(0)}}};

  const Outline& outline = state.outline_of(*root, paths, *text.info, arena);
  const char* key = copy(arena, std::string_view(outline.keys)).data;
  Map map{{arena.allocate<MapEntry>(outline.entries.size())}};
  for (const auto [node, key_size] : outline.entries) {
    MapEntry& entry = map.data[map.size++] = {};
    store(&entry.key, String{std::exchange(key, key + key_size), key_size});
    convert_match(root[node], *type.info, *scalar, arena, entry.value);
  }
  return {map};
}

}  // namespace usql::rt
