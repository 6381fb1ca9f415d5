// JSON, under the names of the sample library that scripts use for it.
#pragma once

#include "runtime/abi/formats.h"

namespace usql::rt {

struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.Json.JsonExtractor") JsonExtractorMembers {
  static Extractor* New(Arena& arena, String rowpath = {});
};

struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.Json.MultiLevelJsonExtractor") MultiLevelJsonExtractorMembers {
  static Extractor* New(Arena& arena, String rowpath = {}, bool bypassWarning = false) {
    return New(arena, rowpath, bypassWarning, {});
  }
  static Extractor* New(Arena& arena, String rowpath, bool bypassWarning, Params<String> jsonPaths);
};

struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.Json.JsonOutputter") JsonOutputterMembers {
  static Outputter* New(Arena& arena);
};

struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.Json.JsonFunctions") JsonFunctions {
  static SqlMap<String, String> JsonTuple(Arena& arena, Memo memo, TypeOf<String> text, String json,
                                          Params<String> paths) {
    return {JsonTuple__Typed(arena, memo, text, {text.info}, json, paths)};
  }
  static SqlMap<String, T0> JsonTuple__Typed(Arena& arena, Memo memo, TypeOf<String> text, TypeOf<T0> type, String json,
                                             Params<String> paths);
};

}  // namespace usql::rt
