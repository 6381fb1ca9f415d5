// JsonFunctions.JsonTuple.
#include "runtime/formats/columns.h"
#include "runtime/formats/json/json.h"
#include "runtime/formats/json/path.h"
#include "runtime/formats/json/values.h"
#include "runtime/job/errors.h"
#include "stdlib/collections/sql_types.h"
#include "stdlib/core/memo_cache.h"

namespace usql::rt {
namespace {

struct TupleState : Memoized {
  json::Document document;
  std::vector<const json::Node*> matches;
  Memoized* paths = nullptr;

  ~TupleState() override { delete paths; }
};

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw_exception("Newtonsoft.Json.JsonReaderException", concat(in_quotes(text), " is not JSON: ", cause));
}

}  // namespace

SqlMap<String, T0> JsonFunctions::JsonTuple__Typed(Arena& arena, Memo memo, TypeOf<String> text, TypeOf<T0> type,
                                                   String json, Params<String> paths) {
  using Outcome = json::Document::Outcome;
  if (*memo.kept == nullptr) *memo.kept = new TupleState;
  auto& [document, matches, kept_paths] = *static_cast<TupleState*>(*memo.kept);
  const std::optional<ScalarType> scalar = scalar_type_of(*type.info);
  if (!scalar) throw_not_supported("JsonTuple gives only scalar values");
  document.clear();
  matches.clear();
  if (json.size != 0) {
    const size_t start = json::skip_blank(json.view(), 0);
    const Outcome outcome = document.parse(json.view().substr(start));
    if (outcome.status != Outcome::kParsed)
      refuse(json.view(), outcome.status == Outcome::kCutShort ? "it is cut short" : outcome.cause);
    if (json::skip_blank(json.view(), start + outcome.consumed) != json.size)
      refuse(json.view(), "more text follows the value");
    const json::Node& root = document.nodes()[0];
    for (const String path : root.is_container() ? Array<String>(paths) : Array<String>{}) {
      check_not_null("paths", path);
      MemoCache<json::Path>::get({&kept_paths, false}, path.view(), 0).select(root, matches);
    }
    for (const json::Node& child : root) {
      if (paths.size == 0) matches.push_back(&child);
    }
  }

  const Array<MapEntry> entries{reinterpret_cast<MapEntry*>(arena.allocate(matches.size() * sizeof(MapEntry))),
                                matches.size()};
  for (size_t i = 0; i < matches.size(); ++i) {
    const json::Node& match = *matches[i];
    MapEntry& entry = entries.data[i] = {};
    store(&entry.key, copy(arena, std::string_view(json::path_of(match))));
    if (match.kind == json::Node::kNull && can_be_null(*type.info)) continue;
    if (match.kind == json::Node::kNull || !json::convert(match, *scalar, arena, &entry.value)) {
      throw_exception(
          "Newtonsoft.Json.JsonSerializationException",
          concat("'", json::path_of(match), "' is ", json::describe(match), ", which is no ", type_name(*type.info)));
    }
    if (type.info->shape == TypeShape::kNullable) reinterpret_cast<char*>(&entry.value)[core_of(*type.info).size] = 1;
    // The document's own strings go with the next row.
    if (scalar == ScalarType::kString) store(&entry.value, copy(arena, load<String>(&entry.value)));
  }
  return {make_map(arena, *text.info, entries)};
}

}  // namespace usql::rt
