// Extractors.Parquet and Outputters.Parquet.
#pragma once

#include "runtime/abi/formats.h"

namespace usql::rt {

struct USQL_MEMBERS("Microsoft.Analytics.Defaults.Extractors") ParquetExtractors {
  static Extractor* Parquet(Arena& arena);
};

struct USQL_MEMBERS("Microsoft.Analytics.Defaults.Outputters") ParquetOutputters {
  static Outputter* Parquet(Arena& arena, Nullable<int32_t> rowGroupSize = {}, Nullable<int32_t> rowGroupRows = {},
                            String columnOptions = {});
};

}  // namespace usql::rt
